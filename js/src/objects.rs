//! The objects that the wrapper knows by number. It says when one may go.

use std::any::Any;
use std::cell::RefCell;

use hognose::Result;
use slab::Slab;
use wasm_bindgen::prelude::*;

use crate::refusal;

thread_local! {
    static OBJECTS: RefCell<Slab<Box<dyn Any>>> = const { RefCell::new(Slab::new()) };
}

/// Gives its number, which is never 0.
pub fn keep(object: impl Any) -> u32 {
    OBJECTS.with_borrow_mut(|objects| objects.insert(Box::new(object)) as u32 + 1)
}

/// `work` must not call the host, which may ask for other objects.
#[inline]
pub fn with<T: Any, R>(id: u32, work: impl FnOnce(&mut T) -> R) -> Result<R> {
    OBJECTS.with_borrow_mut(|objects| {
        let object = objects.get_mut(place(id)).and_then(|object| object.downcast_mut());
        object.map(work).ok_or_else(|| refusal("an object was given in the place of another kind"))
    })
}

/// A clone, which a run can hold while the host lets the object go.
#[inline]
pub fn get<T: Any + Clone>(id: u32) -> Result<T> {
    with(id, |object: &mut T| object.clone())
}

#[wasm_bindgen]
pub fn release(id: u32) {
    OBJECTS.with_borrow_mut(|objects| objects.try_remove(place(id)));
}

fn place(id: u32) -> usize {
    id.wrapping_sub(1) as usize
}
