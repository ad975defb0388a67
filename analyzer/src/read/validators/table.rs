//! The table of validators: one row for each.

use std::sync::LazyLock;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::{Value, json};
use wmrw_shared::codebook::{Codebook, Validator};
use wmrw_shared::model::probe_id::{AI_CATALOG, ARD, HOME_HTML, LLMS_TXT, ROBOTS_TXT};

use super::{File, Finding};
use super::{
    agents, catalogs, json, keys, markdown, oauth, robots_like, rsl, security_txt, tdmrep, xml,
};

#[rustfmt::skip]
static TABLE: LazyLock<Vec<(Validator, Row)>> = LazyLock::new(|| {
    use {Syntax::*, Validator as V};
    vec![
        (V::RobotsTxt, Row::new(Any, robots_like::robots_txt)),
        (V::HomeMarkdown, Row::new(Any, markdown::home).beside(HOME_HTML)),
        (V::LlmsTxt, Row::new(Text, markdown::llms_txt).plus("valid-with-links")),
        (V::LlmsFullTxt, Row::new(Text, markdown::llms_full_txt).beside(LLMS_TXT)),
        (V::AiTxt, Row::new(Text, robots_like::ai_txt).beside(ROBOTS_TXT)),
        (V::Tdmrep, Row::json(tdmrep::judge)),
        (V::SecurityTxt, Row::new(Text, security_txt::judge).plus("contact-and-expires")),
        (V::AgentCard, Row::json(agents::agent_card)),
        (V::AgentsJson, Row::json(agents::agents_json)),
        (V::AiPlugin, Row::json(agents::ai_plugin)),
        (V::McpServerCard, Row::json(agents::mcp_server_card)),
        (V::ApiCatalog, Row::json(catalogs::api_catalog)),
        (V::Ard, Row::json(catalogs::ard).beside(AI_CATALOG)),
        (V::AiCatalog, Row::json(catalogs::ai_catalog).beside(ARD)),
        (V::OauthProtectedResource, Row::json(oauth::protected_resource).plus("resource-origin-equals-probed-origin")),
        (V::OauthAuthorizationServer, Row::json(oauth::authorization_server).plus("issuer-origin-equals-probed-origin")),
        (V::HttpMessageSignaturesDirectory, Row::json(keys::directory)),
        (V::AgentSkills, Row::json(catalogs::agent_skills)),
        (V::Ucp, Row::json(agents::ucp)),
        (V::Rsl, Row::new(Xml, rsl::judge)),
        (V::Text, Row::new(Text, |text, file, _, finding| { finding.present = !file.is_html_fragment(text); None::<()> })),
        (V::Json, Row::json(json::judge)),
        (V::Xml, Row::new(Xml, xml::judge)),
    ]
});

/// `None` for [`Validator::None`], which judges nothing.
pub(super) fn row(validator: Validator) -> Option<&'static Row> {
    TABLE.iter().find(|(listed, _)| *listed == validator).map(|(_, row)| row)
}

/// What a validator reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    /// Any body. One that is not text comes with an empty text.
    Any,
    Text,
    Json,
    Xml,
}

type Judge = dyn Fn(&str, &File, &Codebook, &mut Finding) + Send + Sync;

pub(super) struct Row {
    pub syntax: Syntax,
    pub judge: Box<Judge>,
    /// The probe whose body its `sameAs…` check compares with.
    pub sibling: Option<&'static str>,
    /// What its third tier stands for.
    pub strict_plus: Option<&'static str>,
    checks: fn(&mut SchemaGenerator) -> Schema,
}

impl Row {
    /// `judge` sets the verdicts, and returns the validator's own checks.
    fn new<C: Serialize + JsonSchema>(
        syntax: Syntax,
        judge: impl Fn(&str, &File, &Codebook, &mut Finding) -> Option<C> + Send + Sync + 'static,
    ) -> Self {
        let judge: Box<Judge> = Box::new(move |text, file, codebook, finding| {
            let own = judge(text, file, codebook, finding);
            finding.checks.set_own(own);
        });
        Self { syntax, judge, sibling: None, strict_plus: None, checks: C::json_schema }
    }

    fn json<C: Serialize + JsonSchema + 'static>(
        judge: fn(&Value, &File, &mut Finding) -> Option<C>,
    ) -> Self {
        Self::new(Syntax::Json, move |text, file, _, finding| {
            let (json, _claim) = json::parse(text, file, finding)?;
            judge(&json, file, finding)
        })
    }

    fn beside(self, sibling: &'static str) -> Self {
        Self { sibling: Some(sibling), ..self }
    }

    fn plus(self, meaning: &'static str) -> Self {
        Self { strict_plus: Some(meaning), ..self }
    }

    /// Whether the format needs its end. The text formats are judged by their head.
    pub(super) fn must_be_whole(&self) -> bool {
        matches!(self.syntax, Syntax::Json | Syntax::Xml)
    }
}

/// The members of all validators, each optional. Those that share a name are alternatives.
pub(super) fn checks_schema(generator: &mut SchemaGenerator) -> Schema {
    let mut members = IndexMap::<String, Vec<Value>>::new();
    for (_, row) in TABLE.iter() {
        let schema = (row.checks)(generator);
        for (name, form) in
            schema.get("properties").and_then(Value::as_object).into_iter().flatten()
        {
            let forms = members.entry(name.clone()).or_default();
            forms.extend((!forms.contains(form)).then(|| form.clone()));
        }
    }
    let member = |forms: Vec<Value>| {
        if forms.len() == 1 { forms[0].clone() } else { json!({"anyOf": forms}) }
    };
    let members: IndexMap<_, _> =
        members.into_iter().map(|(name, forms)| (name, member(forms))).collect();
    json_schema!({"type": "object", "properties": members})
}

#[test]
fn every_validator_of_the_codebook_has_its_row() {
    let names = schemars::schema_for!(Validator).to_value();
    for name in names["oneOf"].as_array().unwrap() {
        let validator = serde_json::from_value(name["const"].clone()).unwrap();
        assert_eq!(row(validator).is_none(), validator == Validator::None, "{name}");
    }
}
