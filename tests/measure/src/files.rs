//! Holds the validators against real files, for `make accuracy-files`.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use wmrw_analyzer::internals::{File, judge};
use wmrw_shared::base::text::printable;
use wmrw_shared::codebook::{Codebook, Tier, Validator};

use crate::folder::{listing, name};

pub(crate) fn run(root: &Path, codebook: &Codebook, out: &mut impl Write) -> Result<()> {
    let mut table = String::from("| Kind | Files | Present | Valid |\n| --- | --- | --- | --- |\n");
    for folder in listing(root)? {
        let kind = name(&folder);
        let validator: Validator = match &*kind {
            // OpenID Connect's metadata extends OAuth's.
            "openid-configuration" => Validator::OauthAuthorizationServer,
            _ => serde_json::from_value(kind.as_str().into())?,
        };
        let strict = validator.tier() == Tier::TwoTier;
        let paths = listing(&folder)?;
        let (mut present, mut valid) = (0, 0);
        for path in &paths {
            let bytes = fs::read(path)?;
            let finding = judge(validator, &File { bytes: &bytes, ..File::default() }, codebook);
            present += usize::from(finding.present);
            valid += usize::from(finding.valid);
            if !finding.present || (strict && !finding.valid) {
                let verdict = if finding.present { "not valid" } else { "not present" };
                let reasons = finding.checks.reasons().join("; ");
                writeln!(out, "{kind}/{}: {verdict}: {}", name(path), printable(&reasons))?;
            }
        }
        let valid = if strict { valid.to_string() } else { "no strict tier".into() };
        table += &format!("| `{kind}` | {} | {present} | {valid} |\n", paths.len());
    }
    Ok(write!(out, "\n{table}")?)
}
