//! The extended whitelist, and the host's functions. `tests/oracle/corners.py extended` compares the former with CPython.

use std::time::Duration;

use hognose::{Engine, Error, ErrorKind, Limits, Request, Value, Variables};

use crate::{counting, variables};

fn extended() -> Engine {
    Engine::builder().extended(true).build()
}

#[test]
fn the_extended_whitelist_is_off_until_the_host_turns_it_on() {
    for (code, result) in [
        ("'ǆa ßx'.title(), 'İ'.lower(), 'ΑΣ'.capitalize(), '²'.isdigit()", "('ǅa Ssx', 'i̇', 'Ας', True)"),
        (
            "' a  b '.split(), 'a,b'.split(',', 0), '-'.join('ab'), 'ab'.replace('', '.')",
            "(['a', 'b'], ['a,b'], 'a-b', '.a.b.')",
        ),
        ("'港口'.find('口'), 'aaa'.count('aa'), '-1'.zfill(4), 'ab'.endswith(('x', 'b'))", "(1, 1, '-001', True)"),
        ("d = {1: 2}; k = d.items(); d |= {3: 4}; result = k, d.get(9, 0)", "(dict_items([(1, 2), (3, 4)]), 0)"),
        ("a = [1]; a.extend(a); a.append(2); result = a.pop(0), a.index(2), a.count(1)", "(1, 1, 1)"),
        (
            "range(5, 0, -2), list(range(3)), any([0, '']), all([]), len(range(10 ** 12))",
            "(range(5, 0, -2), [0, 1, 2], False, True, 1000000000000)",
        ),
        (
            "math.pi, math.log10(10 ** 400), math.pow(2, -1), divmod(-7, 2.0)",
            "(3.141592653589793, 400.0, 0.5, (-4.0, 1.0))",
        ),
        ("str(datetime.date.fromisoformat('2020-W53-7') + datetime.timedelta(hours=36.5))", "2021-01-04"),
    ] {
        assert_eq!(extended().eval(code, &Variables::new()).unwrap(), result);
        let refusal = hognose::eval(code, &Variables::new()).unwrap_err();
        assert!(refusal.kind() == ErrorKind::NotAllowed && refusal.message().contains("extended"), "{refusal}");
    }
    assert!(Engine::new().handle(r#"{"code": "'a'.upper()", "extended": true}"#).contains("RequestError"));
}

#[test]
fn a_list_method_changes_the_table() {
    let table = variables(r#"{"l": [1], "m": "{{setvar:x:1}}"}"#);
    let text = "{{python:vars['l'].append(vars['m'].strip())}}{{getvar:l[1]}}{{python:vars['l'].pop(0)}}";
    let response = Engine::builder().extended(true).build().respond(&Request::text(text).variables(&table));
    assert_eq!(response.text(), "{{setvar:x:1}}1");
    assert_eq!(response.variables(), variables(r#"{"l": ["{{setvar:x:1}}"], "m": "{{setvar:x:1}}"}"#));
}

#[test]
fn the_extended_whitelist_is_metered() {
    const ROOM: usize = 8 << 20;
    let limits = Limits::new().instructions(3_000_000).memory_bytes(ROOM).timeout(Duration::MAX);
    let engine = Engine::builder().extended(true).limits(limits).build();
    let repeated = |start: &str, step: &str| format!("{start}{}", format!("; {step}").repeat(2000));
    let each =
        ["a.count('b')", "a.find('b')", "a.strip('1')", "a.isdigit()", "a.title()", "a.split()", "a.startswith(a)"];
    let sources = [
        "list(range(10 ** 15))",
        "sum(range(10 ** 15))",
        "sorted(range(10 ** 15))",
        "[].extend(range(10 ** 15))",
        "''.zfill(10 ** 15)",
        "a = 'a' * 10 ** 5; a.replace('', a)",
        "a = 'a' * 10 ** 5; a.join(a)",
        "(',' * 4_000_000).split(',')",
    ];
    let more = each.map(|step| repeated("a = '1' * 10 ** 6", step));
    let lists = ["a.extend(a)", "a.pop(0)", "a.count(1)"].map(|step| repeated("a = [0] * 10 ** 5", step));
    for code in sources.map(String::from).iter().chain(&more).chain(&lists) {
        let (peak, outcome) = counting::peak_of(|| engine.eval(code, &Variables::new()));
        assert!(
            outcome.is_err_and(|error| error.kind() == ErrorKind::Limit) && peak < 2 * ROOM + (1 << 20),
            "{code:.90}"
        );
    }
}

#[test]
fn a_hosts_function_gets_data_can_fail_and_has_a_price() {
    let engine = Engine::builder()
        .limits(Limits::new().instructions(10_000))
        .host_function("show", 1, |arguments| {
            Ok(format!("{:?} {:?}", arguments.positional(), arguments.keywords().collect::<Vec<_>>()).into())
        })
        .host_function("same", 1, |arguments| arguments.get(0, "it").cloned())
        .host_function("fail", 1, |_| Err(Error::new(ErrorKind::Key, "no such item")))
        .host_function("dear", 6000, |_| Ok(Value::null()))
        .host_function("len", 1, |_| unreachable!())
        .build();
    let eval = |code| engine.eval(code, &variables(r#"{"l": [1]}"#));
    assert_eq!(eval("show((1, 2.0), k={3: None})").unwrap(), r#"[[1,2.0]] [("k", {"3":null})]"#);
    assert_eq!(
        eval("a = same(vars['l']); a += [2]; result = a, vars['l'], max('ab', key=same), len('a')").unwrap(),
        "([1, 2], [1], 'b', 1)"
    );
    assert_eq!(
        eval("1 + fail()").map_err(|error| (error.to_string(), error.column())),
        Err(("KeyError: no such item".into(), Some(5)))
    );
    assert!(eval("dear()").is_ok());
    for (code, kind) in [
        ("dear(); dear()", ErrorKind::Limit),
        ("same(len)", ErrorKind::Type),
        ("same()", ErrorKind::Type),
        ("other()", ErrorKind::NotAllowed),
    ] {
        assert_eq!(eval(code).unwrap_err().kind(), kind, "{code}");
    }
}
