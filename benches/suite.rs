//! The workloads that the benchmarks share, and how hognose runs each.
//!
//! The basic ones, in `workloads.json`, have short names and few constructs. The everyday ones, in `everyday.json`, have
//! names of a usual length, and hold each peer's translation beside the source.

use hognose::{Dialect, Engine, Request, Variables};
use serde_json::Value;

use crate::jinja;

pub struct Workload {
    pub name: &'static str,
    pub source: &'static str,
    pub is_template: bool,
    pub variables: &'static Value,
    pub jinja: String,
    /// Its entry in `everyday.json`. A basic workload has none.
    pub everyday: Option<&'static Value>,
}

fn read(json: &str) -> &'static Value {
    Box::leak(Box::new(serde_json::from_str(json).unwrap()))
}

pub fn all() -> &'static [Workload] {
    let mut workloads = Vec::new();
    let basic = read(include_str!("workloads.json"));
    for (kind, is_template) in [("expressions", false), ("templates", true)] {
        for (name, source) in basic[kind].as_object().unwrap() {
            let (source, variables) = (source.as_str().unwrap(), &basic["variables"]);
            let jinja = jinja::translate(name, source, variables);
            workloads.push(Workload { name, source, is_template, variables, jinja, everyday: None });
        }
    }
    let everyday = read(include_str!("everyday.json"));
    for entry in everyday["workloads"].as_array().unwrap() {
        let is_template = entry["text"].is_string();
        workloads.push(Workload {
            name: entry["name"].as_str().unwrap(),
            source: entry[if is_template { "text" } else { "code" }].as_str().unwrap(),
            is_template,
            variables: &everyday["variables"],
            jinja: entry["jinja"].as_str().unwrap().into(),
            everyday: Some(entry),
        });
    }
    workloads.leak()
}

impl Workload {
    /// An engine with the default limits, and the workload's whitelist and dialect.
    pub fn engine(&self) -> Engine {
        let Some(entry) = self.everyday else { return Engine::new() };
        let mut builder = Engine::builder().extended(entry["extended"] == true).names(entry["names"] == true);
        if entry["dialect"] == "sillytavern" {
            builder = builder.dialect(Dialect::SillyTavern);
        }
        builder.build()
    }

    pub fn table(&self) -> Variables {
        Variables::from_serialize(self.variables).unwrap()
    }

    pub fn request(&self) -> Request {
        let request = if self.is_template { Request::text(self.source) } else { Request::code(self.source) };
        request.variables(&self.table())
    }
}
