//! A simple page that can be written as HTML or as Markdown.

use wmrw_shared::base::text::printable;

const STYLE: &str = ":root { color-scheme: light dark; }
body { max-width: 46rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; overflow-wrap: anywhere;
  font: 1rem/1.55 system-ui, sans-serif; }
h1 { line-height: 1.2; }
h2 { margin-top: 2rem; font-size: 1.25rem; }
li { margin: .3rem 0; }
pre { padding: .6rem .8rem; background: #8882; white-space: pre-wrap; }";

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Html,
    Markdown,
}

/// In all but `Code`, backticks mark code.
pub(super) enum Block {
    Heading(&'static str),
    Paragraph(String),
    Bullets(Vec<String>),
    Numbered(Vec<String>),
    Code(String),
}

pub(crate) struct Page {
    pub(super) title: String,
    pub(super) blocks: Vec<Block>,
}

impl Page {
    pub(crate) fn render(&self, format: Format) -> String {
        match format {
            Format::Html => {
                let title = escaped(&self.title);
                let body: String = self.blocks.iter().map(Block::html).collect();
                format!(
                    "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
                     <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
                     <title>{title}</title>\n<link rel=\"icon\" href=\"data:,\">\n\
                     <style>\n{STYLE}\n</style>\n</head>\n<body>\n<main>\n<h1>{title}</h1>\n\
                     {body}</main>\n</body>\n</html>\n"
                )
            }
            Format::Markdown => {
                let blocks: Vec<_> = self.blocks.iter().map(Block::markdown).collect();
                format!("# {}\n\n{}", self.title, blocks.join("\n"))
            }
        }
    }
}

impl Block {
    fn html(&self) -> String {
        let list = |tag, items: &[String]| {
            let items = items.iter().map(|item| format!("<li>{}</li>\n", inline(item)));
            format!("<{tag}>\n{}</{tag}>\n", items.collect::<String>())
        };
        match self {
            Self::Heading(text) => format!("<h2>{text}</h2>\n"),
            Self::Paragraph(text) => format!("<p>{}</p>\n", inline(text)),
            Self::Bullets(items) => list("ul", items),
            Self::Numbered(items) => list("ol", items),
            Self::Code(text) => format!("<pre>{}</pre>\n", escaped(text)),
        }
    }

    fn markdown(&self) -> String {
        match self {
            Self::Heading(text) => format!("## {text}\n"),
            Self::Paragraph(text) => format!("{text}\n"),
            Self::Bullets(items) => items.iter().map(|item| format!("- {item}\n")).collect(),
            Self::Numbered(items) => {
                items.iter().zip(1..).map(|(item, n)| format!("{n}. {item}\n")).collect()
            }
            Self::Code(text) => text.lines().map(|line| format!("    {line}\n")).collect(),
        }
    }
}

/// What the operator typed, as part of a sentence.
pub(super) fn typed(text: &str) -> String {
    printable(text.trim().trim_end_matches('.')).replace('`', "'")
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn inline(text: &str) -> String {
    let pieces = text.split('`').map(escaped).zip([false, true].into_iter().cycle());
    pieces
        .map(|(text, is_code)| if is_code { format!("<code>{text}</code>") } else { text })
        .collect()
}
