//! The strokes of a path, in a square that is stretched to a chart's size.

use std::fmt::Write;

use serde::{Serialize, Serializer};

/// The square's side in the page.
const SIDE: f64 = 1000.0;

/// Places are from 0 to 1. A stroke of one place has no length, and its round cap is a dot.
#[derive(Default)]
pub(super) struct Path(Vec<Vec<(f64, f64)>>);

impl Path {
    pub(super) fn trace(&mut self, places: impl IntoIterator<Item = (f64, f64)>) {
        self.0.extend(Some(Vec::from_iter(places)).filter(|stroke| !stroke.is_empty()));
    }

    /// Each stroke led back to its start.
    pub(super) fn closed(&self) -> Self {
        Self(self.0.iter().map(|stroke| [&stroke[..], &stroke[..1]].concat()).collect())
    }

    /// Its data for a chart of this width and height.
    pub(super) fn at_size(&self, [width, height]: [f64; 2]) -> String {
        let mut data = String::new();
        for stroke in &self.0 {
            for (nth, (x, y)) in stroke.iter().enumerate() {
                let _ = write!(
                    data,
                    "{}{:.1} {:.1}",
                    if nth == 0 { 'M' } else { 'L' },
                    x * width,
                    y * height
                );
            }
            // Not every program draws the caps of a line without length.
            data += if stroke.len() == 1 { "h.01" } else { "" };
        }
        data
    }
}

/// Its data in the page, in steps, which are shorter to write.
impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut data = String::new();
        for stroke in &self.0 {
            let units = Vec::from_iter(
                stroke.iter().map(|&(x, y)| [x, y].map(|it| (it * SIDE).round() as i32)),
            );
            let _ = write!(
                data,
                "M{} {}{}",
                units[0][0],
                units[0][1],
                if units.len() > 1 { "l" } else { "h0" }
            );
            for [from, to] in units.array_windows() {
                let _ = write!(data, "{} {} ", to[0] - from[0], to[1] - from[1]);
            }
        }
        serializer.serialize_str(&data)
    }
}
