//! Decimals, offsets, named tuples and integer keys, as a host in Rust meets them. `tests/oracle/values.py` holds their
//! arithmetic against CPython's.

use hognose::{Engine, ErrorKind, Kind, Limits, Value, ValueBuilder, Variables};

fn engine() -> Engine {
    Engine::builder().extended(true).names(true).clock("2025-03-09T14:05:07+08:00".parse().unwrap()).build()
}

fn eval(code: &str) -> hognose::Result<String> {
    engine().eval(code, &Variables::new())
}

#[test]
fn money_adds_up_and_a_float_beside_it_means_what_it_says() {
    for (code, result) in [
        ("Decimal('0.10') + Decimal('0.20') == Decimal('0.3')", "True"),
        ("round(Decimal('16.70') * 0.15, 2)", "2.50"),
        ("Decimal('0.1') == 0.1, 0.1 in {Decimal('0.10'): 0}, Decimal('2.0') in {2: 0}", "(True, True, True)"),
        ("sum([0.1, Decimal('0.2')])", "0.3"),
        ("Decimal(1) / 3", "0.3333333333333333333333333333"),
        ("Decimal('1.05') ** Decimal('0.5')", "1.024695076595959838322103868"),
        ("f'{Decimal('-1234.565'):>12,.2f}'", "   -1,234.56"),
    ] {
        assert_eq!(eval(code).unwrap(), result, "{code}");
    }
    assert_eq!(Engine::new().eval("Decimal('1')", &Variables::new()).unwrap_err().kind(), ErrorKind::NotAllowed);
}

#[test]
fn a_huge_decimal_meets_a_limit() {
    for (code, kind) in [
        ("int(Decimal('1e999999999999'))", ErrorKind::Limit),
        ("f'{Decimal('1e999999999999'):f}'", ErrorKind::Limit),
        ("f'{Decimal('1e-999999999999'):f}'", ErrorKind::Limit),
        ("f'{Decimal(1):.999999999999999999e}'", ErrorKind::Limit),
        ("Decimal('7' * 4301)", ErrorKind::Limit),
        ("Decimal(1) < 10 ** 4300", ErrorKind::Limit),
        ("Decimal('1e999999999999') + 1", ErrorKind::Overflow),
        ("Decimal(2) ** Decimal('1e999999999999')", ErrorKind::Overflow),
        ("Decimal('1e999999999999') % 7", ErrorKind::InvalidOperation),
        ("round(Decimal(1), 10 ** 30)", ErrorKind::InvalidOperation),
    ] {
        assert_eq!(eval(code).unwrap_err().kind(), kind, "{code}");
    }
    let poor = Engine::builder().extended(true).limits(Limits::new().instructions(100_000)).build();
    let sum = |digits: usize| poor.eval(&format!("sum([Decimal('7' * {digits})] * 100)"), &Variables::new());
    assert!(sum(20).is_ok() && sum(4000).unwrap_err().kind() == ErrorKind::Limit);
}

#[test]
fn a_decimal_is_a_string_in_json_and_stays_a_decimal_in_the_table() {
    let table: Variables = [("price", Value::decimal("54.20").unwrap())].into_iter().collect();
    let after =
        engine().compile("vars['total'] = {price: price * 2}; vars['price'] += 1").unwrap().run(&table).variables();
    assert_eq!(after.to_string(), r#"{"price":"55.20","total":{"54.20":"108.40"}}"#);
    assert_eq!(after.get("price").unwrap().kind(), Kind::Decimal);
    assert_eq!(after.get("price").unwrap().deserialize_into::<String>().unwrap(), "55.20");
    assert_eq!(Value::decimal("1,5").unwrap_err().kind(), ErrorKind::Request);
}

#[test]
fn a_datetime_keeps_its_offset() {
    assert_eq!(eval("datetime.datetime.now(datetime.UTC)").unwrap(), "2025-03-09 06:05:07+00:00");
    assert_eq!(eval("datetime.datetime.now().timestamp()").unwrap(), "1741500307.0");
    let paid = "datetime.datetime.fromisoformat('2025-03-09T00:00Z')";
    assert_eq!(eval(&format!("{paid}.astimezone()")).unwrap(), "2025-03-09 08:00:00+08:00");
    let mixed = eval(&format!("{paid} < datetime.datetime.now()")).unwrap_err();
    assert!(mixed.kind() == ErrorKind::Type && mixed.help().unwrap().contains("datetime.UTC"));
}

fn unusual_table() -> hognose::Result<Variables> {
    let mut builder = ValueBuilder::new();
    builder.open_object()?.text("point")?.open_tuple(&["x", "y"])?.integer(1)?.decimal("2.50")?.close()?;
    builder
        .text("rates")?
        .open_object()?
        .integer(1)?
        .text("a")?
        .text("1")?
        .text("b")?
        .boolean(true)?
        .text("c")?
        .close()?;
    builder.text("paid")?.datetime("2025-03-09T00:00:00+01:00")?.close()?;
    builder.finish()?.try_into()
}

const UNUSUAL: &str = "point.y, point == (1, 2.5), rates[1], rates['1'], len(rates), str(paid)";
const READ: &str = "(Decimal('2.50'), True, 'c', 'b', 2, '2025-03-09 00:00:00+01:00')";

#[test]
fn named_tuples_and_integer_keys_are_read() {
    assert_eq!(engine().eval(UNUSUAL, &unusual_table().unwrap()).unwrap(), READ);
}

#[cfg(feature = "session")]
#[test]
fn a_session_keeps_them_when_it_moves_its_values() {
    let mut session = engine().session();
    for (name, value) in unusual_table().unwrap().as_value().entries().unwrap() {
        session.set_global(name, value).unwrap();
    }
    for _ in 0..40 {
        session.run("len([Decimal(1), paid + datetime.timedelta(1), 'x' * 10 ** 6])").unwrap();
        // These are names of the session, which take no subscripts.
        assert_eq!(session.run(&UNUSUAL.replace('[', ".get(").replace(']', ")")).unwrap(), READ);
    }
}
