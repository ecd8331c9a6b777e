//! Sessions in the VM.

use hognose::{Engine, ErrorKind, Limits};

use crate::{counting, json, variables};

#[test]
fn names_and_their_aliasing_last() {
    let mut session = Engine::new().session();
    session.set_variables(&variables(r#"{"bag": ["rope"]}"#)).unwrap();
    session.set_global("given", json(r#"{"n": 1180591620717411303424}"#)).unwrap();
    for (code, result) in [
        ("a = b = vars['bag']; m = re.match('(x)', 'x'); d = datetime.date(2024, 2, 29); sum = 3", ""),
        ("len('x' * 5_000_000)", "5000000"),
        ("a += ['map']", ""),
        (
            "b, a is b, m.group(1), d.day, sum, given",
            "(['rope', 'map'], True, 'x', 29, 3, {'n': 1180591620717411303424})",
        ),
        ("result = 1; 2", "1"),
        ("c = [0]; c += [c]; 3", "3"),
    ] {
        assert_eq!(session.run(code).unwrap(), result, "{code}");
    }
    assert_eq!(session.variables().unwrap(), variables(r#"{"bag": ["rope", "map"]}"#));
    assert_eq!(
        (session.get_global("d").unwrap(), session.get_global("nope").unwrap()),
        (Some("2024-02-29".into()), None)
    );
    assert!(
        session.get_global("c").is_err() && session.get_global("m").is_err() && session.set_global("a b", 1).is_err()
    );
}

#[test]
fn a_failure_leaves_it_usable_and_each_snippet_has_its_own_budget() {
    let mut session = Engine::builder().limits(Limits::new().instructions(5000)).build().session();
    for (code, kind) in [
        ("a = 1; 1 / 0; a = 2", ErrorKind::ZeroDivision),
        ("a = 3; import os", ErrorKind::NotAllowed),
        ("b = 'x' * 10 ** 7", ErrorKind::Limit),
        ("b", ErrorKind::Name),
    ] {
        assert_eq!(session.run(code).unwrap_err().kind(), kind);
    }
    (0..5000).for_each(|_| drop(session.run("a += 1").unwrap()));
    assert_eq!(session.run("a").unwrap(), "5001");
}

#[test]
fn memory_is_bounded_however_long_it_lives() {
    const ROOM: usize = 1 << 20;
    let mut session = Engine::builder().limits(Limits::new().memory_bytes(ROOM)).build().session();
    let (peak, ()) = counting::peak_of(|| {
        for n in 0..2000 {
            session.run(&format!("a = ['x' * 20_000, {n}]; a += [a]; m = re.match('x{n}|', 'y')")).unwrap();
        }
        let full = (0..100).find(|n| session.run(&format!("v{n} = 'x' * 100_000")).is_err());
        assert!(full.is_some_and(|count| count > 5) && session.memory_bytes() <= ROOM);
        session.run("v0 = v1 = v2 = 0").unwrap();
        session.run("again = 'x' * 100_000").unwrap();
    });
    // The rest is the engine's cache of patterns.
    assert!(peak < 3 * ROOM + (8 << 20), "{peak}");
}
