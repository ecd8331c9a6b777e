//! The whitelist. To add a function or an attribute, add a row here and write its function.

use super::Effect::{self, Reads, TakesPattern, Updates, Writes};
use super::{Args, Builtin, Owners, Signature};
use super::{
    DATE, DATE_CLASS, DATETIME, DATETIME_CLASS, DATETIME_MODULE, DELTA, GLOBAL, MATCH, MATH, RANDOM, RE, TIME,
};
use super::{DICT, EXTENDED_GLOBAL, IF_EXTENDED, LIST, RANGE, TEXT, TIME_CLASS, TUPLE, ZONE_CLASS};
#[cfg(feature = "plan")]
use super::{PLAN, plan};
use super::{collections, containers, datetime, helpers, math, numbers, random, re, sorting, texts};
use crate::base::error::Result;
use crate::base::real;
use crate::data::Val;
use crate::runtime::Runtime;
use crate::semantics::decimal::Rounding;
use crate::semantics::time::{Date, Offset};

type Run = fn(&mut Runtime, &Args) -> Result<Val>;

const fn function(owners: Owners, name: &'static str, signature: &'static str, run: Run) -> Builtin {
    Builtin { owners, name, signature: Some(Signature::new(signature)), effect: Effect::None, run }
}

const fn property(owners: Owners, name: &'static str, run: Run) -> Builtin {
    Builtin { owners, name, signature: None, effect: Effect::None, run }
}

impl Builtin {
    const fn that(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }
}

#[rustfmt::skip]
pub(super) static TABLE: &[Builtin] = &[
    function(GLOBAL, "len", "obj /", collections::len),
    function(GLOBAL, "abs", "x /", numbers::abs),
    function(GLOBAL, "min", "*values key? default?", collections::min),
    function(GLOBAL, "max", "*values key? default?", collections::max),
    function(GLOBAL, "sum", "iterable / start?", collections::sum),
    function(GLOBAL, "str", "object? encoding? errors?", collections::str),
    function(GLOBAL, "int", "x? / base?", numbers::int),
    function(GLOBAL, "float", "x? /", numbers::float),
    function(GLOBAL, "bool", "x? /", |runtime, args| Ok(runtime.heap.is_true(args[0]).into())),
    function(GLOBAL, "round", "number ndigits?", numbers::round),
    function(GLOBAL, "sorted", "iterable / * key? reverse?", sorting::sorted),

    function(GLOBAL, "getvar", "name", |runtime, args| runtime.with_path_of(args[0], |runtime, path| runtime.get(path))).that(Reads),
    function(GLOBAL, "setvar", "name value", helpers::setvar).that(Writes),
    function(GLOBAL, "legacy_upper", "s", |runtime, args| helpers::mapped(runtime, args[0], helpers::UPPER)),
    function(GLOBAL, "legacy_lower", "s", |runtime, args| helpers::mapped(runtime, args[0], helpers::LOWER)),
    function(GLOBAL, "legacy_reverse", "s", |runtime, args| helpers::mapped(runtime, args[0], helpers::REVERSE)),
    function(GLOBAL, "legacy_roll", "expr_or_n sides?", helpers::legacy_roll),
    function(GLOBAL, "legacy_time", "fmt?", helpers::legacy_time),
    function(GLOBAL, "legacy_time_utc", "offset? fmt?", helpers::legacy_time_utc),
    function(GLOBAL, "legacy_weekday_cn", "", |runtime, _| helpers::weekday(runtime)),
    function(GLOBAL, "legacy_timediff", "t1 t2", |runtime, args| helpers::time_difference(runtime, args[0], args[1])),
    function(GLOBAL, "legacy_num", "v default?", helpers::legacy_num),
    function(GLOBAL, "legacy_inc", "var_name", |runtime, args| runtime.with_path_of(args[0], helpers::increment)).that(Updates),
    function(GLOBAL, "legacy_dec", "var_name", |runtime, args| runtime.with_path_of(args[0], helpers::decrement)).that(Updates),
    function(GLOBAL, "legacy_addvar", "var_name inc", helpers::legacy_addvar).that(Updates),

    function(RE, "match", "pattern string flags?", |runtime, args| re::first(runtime, args, true)).that(TakesPattern),
    function(RE, "search", "pattern string flags?", |runtime, args| re::first(runtime, args, false)).that(TakesPattern),
    function(RE, "findall", "pattern string flags?", re::findall).that(TakesPattern),
    function(RE, "sub", "pattern repl string count? flags?", re::sub).that(TakesPattern),
    function(MATCH, "group", "*groups", re::group),
    function(MATCH, "groups", "default?", re::groups),
    function(MATCH, "groupdict", "default?", re::groupdict),
    function(MATCH, "start", "group? /", |runtime, args| re::span(runtime, args).map(|span| span[0])),
    function(MATCH, "end", "group? /", |runtime, args| re::span(runtime, args).map(|span| span[1])),
    function(MATCH, "span", "group? /", |runtime, args| re::span(runtime, args).and_then(|span| runtime.new_tuple(&span))),

    function(RANDOM, "randint", "a b", |runtime, args| random::randint(runtime, args[0], args[1])),
    function(RANDOM, "choice", "seq", random::choice),
    function(RANDOM, "random", "", random::random),
    function(RANDOM, "shuffle", "x", random::shuffle),

    function(MATH, "sqrt", "x /", |runtime, args| numbers::real(runtime, args[0], f64::sqrt)),
    function(MATH, "sin", "x /", |runtime, args| numbers::real(runtime, args[0], real::sin)),
    function(MATH, "cos", "x /", |runtime, args| numbers::real(runtime, args[0], real::cos)),
    function(MATH, "tan", "x /", |runtime, args| numbers::real(runtime, args[0], real::tan)),
    function(MATH, "floor", "x /", |runtime, args| numbers::whole(runtime, args[0], Rounding::Floor)),
    function(MATH, "ceil", "x /", |runtime, args| numbers::whole(runtime, args[0], Rounding::Ceiling)),

    function(DATETIME_MODULE, "datetime", "year month day hour? minute? second? microsecond? tzinfo? * fold?", datetime::new_datetime),
    function(DATETIME_MODULE, "date", "year month day", datetime::new_date),
    function(DATETIME_MODULE, "time", "hour? minute? second? microsecond? tzinfo? * fold?", datetime::new_time),
    function(DATETIME_CLASS, "now", "tz?", datetime::now),
    function(DATETIME_CLASS, "utcnow", "", |runtime, _| Ok(Val::DateTime(runtime.now()?.utc))),
    function(DATETIME_CLASS, "strptime", "date_string format /", datetime::strptime),
    function(DATE_CLASS, "today", "", |runtime, _| Ok(Val::Date(runtime.now()?.local.date()))),
    function(DATE_CLASS, "fromtimestamp", "timestamp /", datetime::fromtimestamp),

    property(DATE | DATETIME, "year", datetime::date_field::<0>),
    property(DATE | DATETIME, "month", datetime::date_field::<1>),
    property(DATE | DATETIME, "day", datetime::date_field::<2>),
    function(DATE | DATETIME, "weekday", "", datetime::weekday::<0>),
    function(DATE | DATETIME, "isoweekday", "", datetime::weekday::<1>),
    property(TIME | DATETIME, "hour", datetime::time_field::<0>),
    property(TIME | DATETIME, "minute", datetime::time_field::<1>),
    property(TIME | DATETIME, "second", datetime::time_field::<2>),
    property(TIME | DATETIME, "microsecond", datetime::time_field::<3>),
    function(DATE | TIME | DATETIME, "strftime", "format", datetime::strftime),
    function(DATE, "isoformat", "", |runtime, args| runtime.str_of(args.receiver).map(Val::Str)),
    function(TIME, "isoformat", "timespec?", datetime::time_isoformat),
    function(DATETIME, "isoformat", "sep? timespec?", datetime::datetime_isoformat),
    function(DATETIME, "date", "", |runtime, args| Ok(Val::Date(datetime::moment(runtime, args).local.date()))),
    function(DATETIME, "time", "", |runtime, args| Ok(Val::Time(datetime::moment(runtime, args).local.time()))),
    property(DELTA, "days", datetime::delta_field::<0>),
    property(DELTA, "seconds", datetime::delta_field::<1>),
    property(DELTA, "microseconds", datetime::delta_field::<2>),
    function(DELTA, "total_seconds", "", datetime::total_seconds),

    function(EXTENDED_GLOBAL, "any", "iterable /", |runtime, args| containers::holds(runtime, args[0], true).map(Val::from)),
    function(EXTENDED_GLOBAL, "all", "iterable /", |runtime, args| containers::holds(runtime, args[0], false).map(|found| (!found).into())),
    function(EXTENDED_GLOBAL, "list", "iterable? /", |runtime, args| runtime.listed(args[0].or(Val::EMPTY_TEXT)).map(Val::List)),
    function(EXTENDED_GLOBAL, "range", "start stop? step? /", containers::range),
    function(EXTENDED_GLOBAL, "divmod", "x y /", math::divmod),
    function(EXTENDED_GLOBAL, "Decimal", "value?", numbers::decimal),
    property(MATH | IF_EXTENDED, "pi", |_, _| Ok(std::f64::consts::PI.into())),
    property(MATH | IF_EXTENDED, "e", |_, _| Ok(std::f64::consts::E.into())),
    function(MATH | IF_EXTENDED, "log", "x base? /", math::log),
    function(MATH | IF_EXTENDED, "log10", "x /", |runtime, args| math::logarithm(runtime, args[0], f64::log10).map(Val::from)),
    function(MATH | IF_EXTENDED, "exp", "x /", math::exp),
    function(MATH | IF_EXTENDED, "pow", "x y /", math::pow),
    function(DATETIME_MODULE | IF_EXTENDED, "timedelta", "days? seconds? microseconds? milliseconds? minutes? hours? weeks?", datetime::new_delta),
    function(DATE_CLASS | IF_EXTENDED, "fromisoformat", "text /", |runtime, args| Date::from_iso(datetime::iso_text(runtime, args)?).map(Val::Date)),
    function(TIME_CLASS | IF_EXTENDED, "fromisoformat", "text /", datetime::time_from_iso),
    function(DATETIME_CLASS | IF_EXTENDED, "fromisoformat", "text /", datetime::datetime_from_iso),
    property(DATETIME_MODULE | IF_EXTENDED, "UTC", |_, _| Ok(Val::Zone(Offset::UTC))),
    function(DATETIME_MODULE | IF_EXTENDED, "timezone", "offset", datetime::new_zone),
    property(ZONE_CLASS | IF_EXTENDED, "utc", |_, _| Ok(Val::Zone(Offset::UTC))),
    function(DATETIME | IF_EXTENDED, "astimezone", "tz?", datetime::astimezone),
    function(DATETIME | IF_EXTENDED, "timestamp", "", datetime::timestamp),
    function(TIME | DATETIME | IF_EXTENDED, "utcoffset", "", datetime::utcoffset),
    property(TIME | DATETIME | IF_EXTENDED, "tzinfo", |runtime, args| Ok(datetime::moment(runtime, args).offset.map_or(Val::None, Val::Zone))),
    function(TEXT, "upper", "", |runtime, args| helpers::mapped(runtime, args.receiver, helpers::UPPER)),
    function(TEXT, "lower", "", |runtime, args| helpers::mapped(runtime, args.receiver, helpers::LOWER)),
    function(TEXT, "title", "", |runtime, args| helpers::mapped(runtime, args.receiver, helpers::TITLE)),
    function(TEXT, "capitalize", "", |runtime, args| helpers::mapped(runtime, args.receiver, helpers::CAPITALIZE)),
    function(TEXT, "strip", "chars? /", texts::strip::<true, true>),
    function(TEXT, "lstrip", "chars? /", texts::strip::<true, false>),
    function(TEXT, "rstrip", "chars? /", texts::strip::<false, true>),
    function(TEXT, "split", "sep? maxsplit?", texts::split),
    function(TEXT, "join", "iterable /", texts::join),
    function(TEXT, "replace", "old new count? /", texts::replace),
    function(TEXT, "startswith", "prefix start? end? /", |runtime, args| texts::has_end(runtime, args, <[u8]>::starts_with)),
    function(TEXT, "endswith", "suffix start? end? /", |runtime, args| texts::has_end(runtime, args, <[u8]>::ends_with)),
    function(TEXT, "find", "sub start? end? /", texts::find),
    function(TEXT, "count", "sub start? end? /", texts::count),
    function(TEXT, "zfill", "width /", texts::zfill),
    function(TEXT, "isdigit", "", texts::is_digit),
    function(DICT, "get", "key default? /", containers::get),
    function(DICT, "keys", "", |runtime, args| containers::view(runtime, args, Val::Keys)),
    function(DICT, "values", "", |runtime, args| containers::view(runtime, args, Val::Values)),
    function(DICT, "items", "", |runtime, args| containers::view(runtime, args, Val::Items)),
    function(LIST, "append", "object /", containers::append),
    function(LIST, "extend", "iterable /", containers::extend),
    function(LIST, "pop", "index? /", containers::pop),
    function(LIST | TUPLE, "index", "value start? stop? /", containers::index),
    function(RANGE, "index", "value /", containers::index),
    function(LIST | TUPLE | RANGE, "count", "value /", containers::count),

    #[cfg(feature = "plan")] function(PLAN, "step", "count most price /", plan::step),
    #[cfg(feature = "plan")] function(PLAN, "given", "name /", |runtime, args| plan::given(runtime, args[0])),
    #[cfg(feature = "plan")] function(PLAN, "truth", "value /", plan::truth),
    #[cfg(feature = "plan")] function(PLAN, "items", "value /", plan::items),
    #[cfg(feature = "plan")] function(PLAN, "index", "list index /", plan::index),
    #[cfg(feature = "plan")] function(PLAN, "attr", "obj name /", |runtime, args| plan::attribute(runtime, args[0], args[1])),
    #[cfg(feature = "plan")] function(PLAN, "method", "target name /", plan::method),
    #[cfg(feature = "plan")] function(PLAN, "map_attr", "list name /", plan::map_attribute),
    #[cfg(feature = "plan")] function(PLAN, "filter_mask", "items mask /", plan::filter_mask),
];
