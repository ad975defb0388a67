//! Any text as LaTeX that every engine compiles, without a package.

use wmrw_shared::base::text::printable;

use crate::page::wording;

/// What pdfLaTeX has in its default fonts.
const ACCENTED: &str = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ\
    ĀāĂăĆćČčĎďĒēĚěĞğĪīİıŁłŃńŇňŌōŐőŒœŘřŚśŞşŠšŢţŤťŪūŮůŰűŸŹźŻżŽž";

/// pdfLaTeX stops at a letter that it lacks, so there it shows as its number.
const FOREIGN_LETTER: &str =
    "\\providecommand{\\wmrwletter}[2]{\\ifdefined\\Umathcode#2\\else\\hspace{0pt}[U+#1]\\fi}\n";

/// A word may be broken after each so many letters.
const LONGEST_WORD: usize = 19;

/// As [`wording::breadth`], with room for the numbers of the letters that pdfLaTeX lacks.
pub(super) fn breadth(text: &str) -> usize {
    wording::breadth(text) + 9 * escaped(text).matches("\\wmrwletter{").count()
}

pub(super) fn escaped(text: &str) -> String {
    let (mut tex, mut word) = (String::new(), String::new());
    for c in printable(text).chars() {
        if c == ' ' || c == '-' {
            word.clear();
        } else if wording::breadth(&word) >= LONGEST_WORD {
            tex += "\\allowbreak{}";
            word.clear();
        }
        word.push(c);
        let command = match c {
            '\\' => "\\textbackslash{}",
            '~' => "\\textasciitilde{}",
            '^' => "\\textasciicircum{}",
            '<' => "\\textless{}",
            '>' => "\\textgreater{}",
            '|' => "\\textbar{}",
            '"' | '”' => "''",
            '“' => "``",
            '`' => "{`}",
            '’' => "'",
            // After a line break, these would be read as its options.
            '[' => "{[}",
            '*' => "{*}",
            '-' if tex.ends_with('-') => "{}-",
            '–' => "--",
            '−' => "$-$",
            '†' => "\\dag{}",
            '…' => "\\dots{}",
            '→' => "$\\to$",
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => &format!("\\{c}"),
            _ if c.is_ascii() || ACCENTED.contains(c) => &c.to_string(),
            _ => &format!("\\wmrwletter{{{:04X}}}{{{c}}}", u32::from(c)),
        };
        tex += command;
    }
    tex
}

/// `body`, after the definition that its letters need.
pub(super) fn self_contained(body: String) -> String {
    if body.contains("\\wmrwletter") { FOREIGN_LETTER.to_owned() + &body } else { body }
}

pub(crate) fn paragraph(text: &str) -> String {
    self_contained(escaped(text) + "\n")
}

#[test]
fn commands_stay_text() {
    assert_eq!(
        escaped(r"\input{x} 5% a--b Ü 中"),
        r"\textbackslash{}input\{x\} 5\% a-{}-b Ü \wmrwletter{4E2D}{中}"
    );
}
