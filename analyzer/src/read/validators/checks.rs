//! The facts that validators record.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wmrw_shared::base::time::Time;

/// Declares a struct whose members are all optional, and left out of the JSON when `None`.
macro_rules! sparse {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub struct $name {
            $(
                $(#[$doc])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $field: Option<$type>,
            )*
        }
    };
}

sparse! {
    /// What a validator found. Each sets its own members, and leaves out what the file does not
    /// state. Texts are cut at 256 bytes, and lists at 40 distinct items.
    Checks {
        /// What `strictPlus` stands for.
        strict_plus_means: StrictPlus,
        /// The body starts with a byte-order mark.
        bom: bool,
        /// The body is not UTF-8.
        non_utf8: bool,
        /// Why the body cannot be read in its format.
        parse_error: String,
        /// Required parts that are absent.
        missing: Vec<String>,
        /// Parts that are there, but not of the required type or form.
        malformed: Vec<String>,
        /// The members of a JSON object.
        top_level_keys: Vec<String>,
        /// A JSON object has only the members of an API's error message.
        error_envelope: bool,
        /// The body holds a private key. It is then kept out of the record.
        private_material: bool,
        /// The media type is the one that the specification names.
        media_type_matches: bool,
        /// A security.txt or an agent card carries a signature. It is not verified.
        signed: bool,

        /// What kind of text a robots.txt or llms.txt is.
        file_class: FileClass,
        /// robots.txt: its recognised records.
        directive_lines: usize,
        /// robots.txt: an HTML page follows its records.
        html_after_directives: bool,
        /// Which of the formats of one name an ai.txt or agents.json is.
        dialect: Dialect,
        /// ai.txt: it opens with Spawning's comment.
        spawning_header: bool,
        /// ai.txt: its `Allow` lines.
        allow_rules: usize,
        /// ai.txt: its `Disallow` lines.
        disallow_rules: usize,
        /// ai.txt: it has the bytes of robots.txt.
        same_as_robots_txt: bool,

        /// Markdown home page: the `x-markdown-tokens` header.
        markdown_tokens: u64,
        /// Markdown home page: `Vary` covers `Accept`.
        vary_accept: bool,
        /// Markdown: it opens with YAML front matter.
        front_matter: bool,
        /// Markdown home page: it has the bytes of the HTML one.
        same_as_home_html: bool,
        /// llms.txt: the text of its first H1.
        title: String,
        /// llms.txt: a block quote comes between the H1 and the next heading.
        has_summary: bool,
        /// llms.txt: its H2 headings.
        h2_sections: usize,
        /// llms.txt: its inline links, outside code fences.
        markdown_links: usize,
        /// llms.txt: it has an H1, first or not.
        h1_anywhere: bool,
        /// llms.txt: the codebook's id of the program that its banner names.
        generator: String,
        /// llms-full.txt: it has the bytes of llms.txt.
        same_as_llms_txt: bool,

        /// TDMRep: its rules.
        rules: usize,
        /// TDMRep: the 0 or 1 of the first rule that matches `/`.
        root_reservation: u8,
        /// TDMRep: a rule has a `tdm-policy`.
        has_policy: bool,
        /// TDMRep: one rule stands without the array.
        bare_object: bool,
        /// TDMRep: a `tdm-reservation` is no number.
        non_numeric_reservation: bool,

        /// security.txt: its `Contact` fields.
        contacts: usize,
        /// security.txt: the schemes of those that are URIs.
        contact_schemes: Vec<String>,
        /// security.txt: its first `Expires` that parses.
        expires: Time,
        /// security.txt: that time had passed when it was fetched.
        expired: bool,
        /// security.txt: a `Canonical` is the requested or the final URL.
        canonical_matches: bool,

        /// Which generation an agent card or server card conforms to.
        shape: Shape,
        /// Agent card: the A2A version that it states.
        protocol_version: String,
        /// Agent card, skills index: its skills.
        skills: usize,
        /// Agent card, server card: the origin of its first endpoint.
        endpoint_origin: String,
        /// Server card: its `$schema`.
        schema_uri: String,
        /// Server card: its transport types.
        transports: Vec<String>,
        /// Plugin manifest: `schema_version`.
        schema_version: String,
        /// Plugin manifest: `auth.type`.
        auth_type: String,
        /// Plugin manifest: `api.url`.
        api_url: String,

        /// API catalog: the elements of its linkset.
        contexts: usize,
        /// API catalog: its links.
        links: usize,
        /// API catalog: their relations.
        relations: Vec<String>,
        /// API catalog: the media type is `application/linkset+json`.
        linkset_media_type: bool,
        /// API catalog: the media type's `profile` parameter.
        profile: String,
        /// ARD, AI catalog: its entries.
        entries: usize,
        /// ARD, AI catalog, skills index: the entries that do not conform.
        invalid_entries: usize,
        /// ARD, AI catalog: the types of its entries.
        entry_types: Vec<String>,
        /// ARD, AI catalog: the entries with `representativeQueries`.
        with_representative_queries: usize,
        /// ARD: it has the bytes of the AI catalog.
        same_as_ai_catalog: bool,
        /// AI catalog: it has the bytes of the ARD manifest.
        same_as_ard: bool,
        /// AI catalog: `specVersion`.
        spec_version: String,
        /// AI catalog: the entries that are MCP server cards.
        mcp_server_cards: usize,
        /// Skills index: the version that its `$schema` names, or `0.1.0` without one.
        index_version: String,

        /// Protected resource: the origin of `resource`.
        resource_origin: String,
        /// Protected resource: `resource` has a path, so the file belongs at another URL.
        resource_has_path: bool,
        /// Protected resource: its `authorization_servers`.
        authorization_servers: Vec<String>,
        /// Authorization server: the origin of `issuer`.
        issuer_origin: String,
        /// Authorization server: `issuer` has a path, so the file belongs at another URL.
        issuer_has_path: bool,
        /// OAuth: `resource` or `issuer` has the origin that answered, after redirects.
        final_origin_matches: bool,
        /// Authorization server: it has a `registration_endpoint`.
        dynamic_registration: bool,
        /// Authorization server: it supports PKCE with `S256`.
        pkce_s256: bool,
        /// Key directory: its keys.
        keys: usize,
        /// Key directory: their `kty` values.
        key_types: Vec<String>,
        /// Key directory: the response has `Signature` and `Signature-Input`.
        signed_response: bool,

        /// UCP: its release.
        version: String,
        /// UCP: its services.
        services: usize,
        /// UCP: its capabilities.
        capabilities: usize,
        /// UCP: its payment handlers.
        payment_handlers: usize,
        /// UCP: it lists signing keys.
        has_keys: bool,

        /// RSL: its `content` elements.
        contents: usize,
        /// RSL: what any of its licences permits.
        permits: Terms,
        /// RSL: what any of its licences prohibits.
        prohibits: Terms,
        /// RSL: the types of its payments.
        payment_types: Vec<String>,
        /// RSL: a `content` names a licence server.
        has_server: bool,
        /// RSL: it has the comma lists or the `inference` payment of version 0.9.
        draft_syntax: bool,
        /// RSL: elements in the RSL namespace that RSL does not define.
        unknown_elements: Vec<String>,
        /// RSL: tokens outside its vocabularies.
        unknown_tokens: Vec<String>,
    }
}

sparse! {
    /// The tokens of RSL `permits` or `prohibits` elements, by their `type`.
    Terms {
        /// Uses, such as `ai-train`.
        usage: Vec<String>,
        /// Users, such as `commercial`.
        user: Vec<String>,
        /// Countries.
        geo: Vec<String>,
    }
}

impl Checks {
    /// What is wrong with the body, as phrases. They may quote the site.
    pub fn reasons(&self) -> Vec<String> {
        let list = |label, parts: &Option<Vec<String>>| {
            let parts = parts.as_ref().filter(|parts| !parts.is_empty())?;
            Some(format!("{label}: {}", parts.join(", ")))
        };
        let class = match self.file_class {
            Some(FileClass::RobotsLike) => Some("it is written like a robots.txt".into()),
            Some(FileClass::Json) => Some("it is JSON".into()),
            _ => None,
        };
        let envelope = (self.error_envelope == Some(true)).then(|| "it is an API's error".into());
        let (missing, malformed) =
            (list("missing", &self.missing), list("malformed", &self.malformed));
        [self.parse_error.clone(), class, envelope, missing, malformed]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// What a third tier asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StrictPlus {
    /// An llms.txt has a link.
    ValidWithLinks,
    /// A security.txt has exactly one `Expires`, and it parses.
    ContactAndExpires,
    /// `resource` has the origin that was probed.
    ResourceOriginEqualsProbedOrigin,
    /// `issuer` has the origin that was probed.
    IssuerOriginEqualsProbedOrigin,
}

/// What kind of text a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FileClass {
    /// A robots.txt with records.
    HasDirectives,
    /// A robots.txt without any.
    NoDirectives,
    /// A robots.txt that is only Cloudflare's policy comment.
    CfPolicyCommentOnly,
    /// A blank robots.txt.
    Empty,
    /// An llms.txt with a heading or a link.
    Markdown,
    /// An llms.txt with robots.txt rules and no link.
    RobotsLike,
    /// An llms.txt that is JSON.
    Json,
    /// Any other llms.txt.
    Other,
}

/// One of the formats that share a file name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    /// An ai.txt with robots.txt rules.
    RobotsLike,
    /// An ai.txt that is mostly `Name: value` lines.
    KeyValue,
    /// An ai.txt with a heading or a link.
    Markdown,
    /// Wildcard's agents.json.
    Wildcard,
    /// An A2A agent card served as agents.json.
    A2aCard,
    /// None of these.
    Other,
}

/// The generation of an agent card or a server card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// A2A 0.1.
    #[serde(rename = "0.1")]
    A2a01,
    /// A2A 0.2, or a card of that shape that does not say 0.3.
    #[serde(rename = "0.2")]
    A2a02,
    /// A2A 0.3.
    #[serde(rename = "0.3")]
    A2a03,
    /// A2A 1.0.
    #[serde(rename = "1.0")]
    A2a10,
    /// The first MCP proposal.
    #[serde(rename = "sep-1649")]
    Sep1649,
    /// The MCP server card extension.
    ServerCardV1,
    /// An MCP client's configuration.
    ClientConfig,
    /// None of these in full.
    Other,
}
