//! The commands that work across a collection's evidence: explain, show, draw, compare and merge.

mod compare;
mod draw;
mod explain;
mod merge;

use wmrw_tests::Reply;

fn challenge() -> Reply {
    Reply::html("<html><title>Wait</title><script>alert(1)</script>\x1b[2J</html>")
        .with_status(403)
        .header("cf-mitigated", "challenge")
}
