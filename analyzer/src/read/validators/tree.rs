//! A site's JSON as a [`Value`], in bounded memory.
//!
//! serde_json leaves room for four items in every array and object, so a megabyte of nested
//! brackets would take 160 MB. Without that room it takes 40.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use wmrw_shared::base::memory::{Claim, claim};

/// The most that a value takes, with its place in an array or object that is still growing.
const BYTES_PER_VALUE: usize = 200;

/// The value, and the claim to hold as long as it.
pub(crate) fn json_tree(json: &[u8]) -> serde_json::Result<(Value, Claim)> {
    let claim = claim(BYTES_PER_VALUE * memchr::memchr3_iter(b'[', b'{', b',', json).count());
    serde_json::from_slice(json).map(|Tight(value)| (value, claim))
}

struct Tight(Value);

impl<'de> Deserialize<'de> for Tight {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder).map(Self)
    }
}

struct Builder;

macro_rules! scalars {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, scalar: $type) -> Result<Value, E> {
            Ok(scalar.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Builder {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Tight(item)) = source.next_element()? {
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut members: Vec<(String, Value)> = Vec::new();
        while let Some((name, Tight(member))) = source.next_entry()? {
            members.push((name, member));
        }
        Ok(Value::Object(members.into_iter().collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_as_serde_json_does() {
        let deep = "[".repeat(200);
        for json in [r#"{"b":[null,true,-1,2,0.5,"é\n"],"a":{},"b":[[]]}"#, "[1,", "{} x", &deep] {
            let told = |read: serde_json::Result<Value>| format!("{read:?}");
            let tight = json_tree(json.as_bytes()).map(|(value, _)| value);
            assert_eq!(told(tight), told(serde_json::from_str(json)));
        }
    }
}
