//! The names of text encodings.

use std::fmt;
use std::str::FromStr;

/// How bytes spell text, such as `shift_jis` or `cp949`. Parse one from its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

/// What Windows and Python call encodings that the WHATWG Encoding Standard knows by other names.
const ALIASES: [(&str, &str); 9] = [
    ("cp874", "windows-874"),
    ("cp932", "shift_jis"),
    ("cp936", "gbk"),
    ("cp949", "euc-kr"),
    ("cp950", "big5"),
    ("uhc", "euc-kr"),
    ("latin-1", "latin1"),
    ("utf-16-le", "utf-16le"),
    ("utf-16-be", "utf-16be"),
];

impl FromStr for Encoding {
    /// A message that gives examples of names.
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let hyphenated = name.to_ascii_lowercase().replace('_', "-");
        let alias = ALIASES.iter().find(|(alias, _)| *alias == hyphenated);
        [name, alias.map_or(hyphenated.as_str(), |&(_, label)| label)]
            .into_iter()
            .find_map(|label| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()))
            .map(Self)
            .ok_or_else(|| {
                format!(
                    "no encoding is named `{name}`; some names are `windows-1252`, `shift_jis`, \
                     `cp949`, `gbk` and `utf-16le`"
                )
            })
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0.name())
    }
}
