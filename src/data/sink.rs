//! Writing one shape either as JSON text or as a value.

use super::{Builder, Document, Val, Value, json_writer};

pub(crate) trait Sink: Sized {
    fn key(&mut self, key: &str) -> &mut Self;
    /// A key that needs no escapes.
    fn field(&mut self, key: &'static str) -> &mut Self {
        self.key(key)
    }
    /// Makes room for `bytes` of text, in so many small objects.
    fn reserve(&mut self, bytes: usize, objects: usize);
    fn text(&mut self, text: &str);
    /// One text, with LF between its lines.
    fn lines<'l>(&mut self, lines: impl Iterator<Item = &'l str>);
    /// `None`, a bool or a small integer.
    fn scalar(&mut self, scalar: Val);
    fn value(&mut self, document: &Document, root: Val);
    /// A value, and then a field that has the same.
    fn twice(&mut self, document: &Document, root: Val, field: &'static str) {
        self.value(document, root);
        self.field(field).value(document, root);
    }
    fn object(&mut self, fields: impl FnOnce(&mut Self));
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, write: impl FnMut(&mut Self, T));
}

pub(crate) struct Json<'o> {
    out: &'o mut String,
    /// Whether the object that is open has no field yet.
    is_first: bool,
}

impl<'o> Json<'o> {
    pub fn new(out: &'o mut String) -> Self {
        Self { out, is_first: true }
    }

    #[inline(always)]
    fn separate(&mut self) {
        if !std::mem::take(&mut self.is_first) {
            self.out.push(',');
        }
    }
}

impl Sink for Json<'_> {
    fn key(&mut self, key: &str) -> &mut Self {
        self.separate();
        json_writer::key(self.out, key);
        self
    }

    #[inline(always)]
    fn field(&mut self, key: &'static str) -> &mut Self {
        if std::mem::take(&mut self.is_first) {
            self.out.push('"')
        } else {
            self.out.push_str(",\"")
        }
        self.out.push_str(key);
        self.out.push_str("\":");
        self
    }

    fn reserve(&mut self, bytes: usize, objects: usize) {
        self.out.reserve(bytes + 32 * objects);
    }

    fn text(&mut self, text: &str) {
        json_writer::string(self.out, text);
    }

    fn lines<'l>(&mut self, lines: impl Iterator<Item = &'l str>) {
        self.out.push('"');
        for (at, line) in lines.enumerate() {
            self.out.push_str(if at > 0 { "\\n" } else { "" });
            json_writer::escaped(self.out, line);
        }
        self.out.push('"');
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: Val) {
        json_writer::scalar(self.out, scalar);
    }

    fn value(&mut self, document: &Document, root: Val) {
        json_writer::value(self.out, document, root);
    }

    fn twice(&mut self, document: &Document, root: Val, field: &'static str) {
        let start = self.out.len();
        self.value(document, root);
        let written = start..self.out.len();
        self.field(field).out.extend_from_within(written);
    }

    #[inline(always)]
    fn object(&mut self, fields: impl FnOnce(&mut Self)) {
        self.out.push('{');
        self.is_first = true;
        fields(self);
        self.is_first = false;
        self.out.push('}');
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        self.out.push('[');
        for (at, item) in items.into_iter().enumerate() {
            self.out.push_str(if at > 0 { "," } else { "" });
            write(self, item);
        }
        self.out.push(']');
    }
}

/// The value that `write` gives a sink.
pub(crate) fn built(write: impl FnOnce(&mut Values)) -> Value {
    let mut values = Values(Builder::default());
    write(&mut values);
    let root = values.0.pending().first().copied().unwrap_or(Val::None);
    Value { document: values.0.document.into(), root }
}

pub(crate) struct Values(Builder);

impl Sink for Values {
    fn key(&mut self, key: &str) -> &mut Self {
        self.text(key);
        self
    }

    fn reserve(&mut self, bytes: usize, objects: usize) {
        self.0.reserve(bytes + 32 * objects, 2 * objects);
        self.0.reserve_dicts(objects);
    }

    fn text(&mut self, text: &str) {
        let text = self.0.text(text);
        self.0.push(text);
    }

    fn lines<'l>(&mut self, lines: impl Iterator<Item = &'l str>) {
        let text = self.0.lines(lines);
        self.0.push(text);
    }

    fn scalar(&mut self, scalar: Val) {
        self.0.push(scalar);
    }

    fn value(&mut self, document: &Document, root: Val) {
        let copy = self.0.copy(document, root);
        self.0.push(copy);
    }

    fn object(&mut self, fields: impl FnOnce(&mut Self)) {
        let mark = self.0.open();
        fields(self);
        let object = self.0.dict(mark);
        self.0.push(object);
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        let mark = self.0.open();
        items.into_iter().for_each(|item| write(self, item));
        let list = self.0.list(mark);
        self.0.push(list);
    }
}
