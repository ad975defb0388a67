//! Tables and charts as files of their own, for a paper.

mod bars;
mod csv;
mod latex;
mod lines;
mod svg;
mod tex;

pub(super) use self::bars::bars;
pub(super) use self::csv::csv;
pub(super) use self::latex::latex;
pub(crate) use self::lines::lines;
pub(crate) use self::tex::paragraph;
