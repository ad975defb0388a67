//! A local web, and a harness that drives the real binaries against it.
//!
//! ```no_run
//! use wmrw_tests::{Host, Product, Reply, Web, json};
//!
//! let web = Web::start([Host::site("shop.test").route("/llms.txt", Reply::text("# Shop\n"))]);
//! let product = Product::new();
//! product.fetch(&web, ["shop.test"]).ok();
//! product.build()["shop.test"].expect(json!({"llms-txt.validation.valid": true}));
//! assert_eq!(web.requests("shop.test").len(), 25);
//! ```

pub mod harness;
pub mod sandbox;
pub mod sites;
pub mod web;

pub use harness::{
    Call, Outcome, Product, Record, Records, Running, assert_has, noise, wait_until,
};
pub use serde_json::json;
pub use web::{Address, Dns, Gate, Host, Reply, Request, Resolver, Tls, Web};
