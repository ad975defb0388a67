//! Keeps a panic to the site on which it happened.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

/// A panic of the analyzer.
#[derive(Debug, thiserror::Error)]
#[error("the analyzer failed on {site}: {message}")]
pub(crate) struct Defect {
    site: String,
    pub(crate) message: String,
}

/// Does `work` on `site`. It must change nothing that the work on another site sees.
pub(crate) fn contain<T>(site: &str, work: impl FnOnce() -> T) -> Result<T, Defect> {
    let attempt = || {
        #[cfg(debug_assertions)]
        assert!(
            std::env::var_os("WMRW_PANIC_ON").is_none_or(|it| it != *site),
            "a defect was injected"
        );
        work()
    };
    panic::catch_unwind(AssertUnwindSafe(attempt))
        .map_err(|panic| Defect { site: site.to_owned(), message: message(&*panic).to_owned() })
}

fn message(panic: &dyn Any) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_names_its_site_and_its_cause() {
        let told = |work: &dyn Fn()| contain("a.test", work).unwrap_err().to_string();
        let line = std::hint::black_box(7);
        assert_eq!(told(&|| panic!("plain")), "the analyzer failed on a.test: plain");
        assert_eq!(told(&|| panic!("line {line}")), "the analyzer failed on a.test: line 7");
        assert_eq!(told(&|| panic::panic_any(7)), "the analyzer failed on a.test: no message");
        assert_eq!(contain("a.test", || 7).unwrap(), 7);
    }
}
