//! Tables of Arrow's, from Rust. The package's tests hold every type of column to what a dict gives.

use std::num::NonZero;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_schema::ArrowError;
use hognose::{Cancel, Dialect, Engine, ErrorKind, Limits, Options, TableOptions, Variables};

fn numbers(range: std::ops::Range<i64>) -> Result<RecordBatch, ArrowError> {
    RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter_values(range)) as ArrayRef)])
}

fn on(threads: usize) -> TableOptions {
    TableOptions::new().threads(NonZero::new(threads).unwrap())
}

#[test]
fn no_row_sees_what_another_did() {
    for (dialect, source) in [
        (Dialect::Standard, "{{'seen' in vars}}{{setvar:seen:1}}{{n}}{{setvar:n:x}}{{n}}"),
        (Dialect::SillyTavern, "{{incvar::seen}}{{incglobalvar::all}}{{.n}}{{.n = x}}{{.n}}"),
        (Dialect::SmartTavern, "{{getvar:seen}}{{setvar:seen:1}}{{getvar:n}}"),
    ] {
        let template = Engine::new().template_in(dialect, source).unwrap();
        let chunks = template.map_table([numbers(0..300), numbers(300..301)], &on(2)).unwrap();
        let texts: Vec<_> = chunks.iter().flat_map(|chunk| chunk.as_string::<i64>()).flatten().collect();
        let alone = |n: i64| template.render(&Variables::new().with("n", n).unwrap()).unwrap();
        assert_eq!(texts, (0..301).map(alone).collect::<Vec<_>>());
    }
}

#[test]
fn a_row_has_the_budget_that_it_would_have_alone() {
    let source = "len('ab' * vars['n'])";
    let lowered = Options::new().limits(Limits::new().memory_bytes(1000));
    let rule = Engine::new().compile(source).unwrap();
    let chunks = rule.map_table([numbers(0..900)], &on(1).of_rows(lowered.clone()).null_on_error(true)).unwrap();
    let alone = |n: i64| rule.value_with(&Variables::new().with("n", n).unwrap(), &lowered).ok()?.as_i64();
    let expected: Vec<_> = (0..900).map(alone).collect();
    assert!(expected[100].is_some() && expected[899].is_none());
    assert_eq!(chunks[0].as_primitive::<Int64Type>().iter().collect::<Vec<_>>(), expected);
}

#[test]
fn a_row_that_fails_comes_before_a_later_batch_that_cannot_be_read() {
    let rule = Engine::new().compile("1 // (vars['n'] - 39_999)").unwrap();
    let unreadable = || Err(ArrowError::ParseError("cut short".into()));
    let error = rule.map_table([numbers(0..40_000), unreadable()], &on(4)).unwrap_err();
    assert_eq!((error.kind(), error.row()), (ErrorKind::ZeroDivision, Some(39_999)));
    assert!(rule.map_table([numbers(0..9), unreadable()], &on(4)).unwrap_err().message().contains("cut short"));
}

#[test]
fn a_cancel_ends_an_endless_table() {
    let cancel = Cancel::new();
    let rule = Engine::builder().cancel_on(&cancel).build().compile("vars['n']").unwrap();
    let batches = (0..).map(|count| {
        if count == 20 {
            cancel.cancel();
        }
        numbers(0..5000)
    });
    assert_eq!(rule.map_table(batches, &on(3).null_on_error(true)).unwrap_err().kind(), ErrorKind::Cancelled);
}
