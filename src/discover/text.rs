//! Turns bytes into text, and text back into the form that the file had.

use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::model::{ReadError, SourceFile};

const BYTE_ORDER_MARK: char = '\u{FEFF}';

/// Reads UTF-8, or the encoding that a byte order mark names.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<Arc<SourceFile>, ReadError> {
    let (text, ..) = UTF_8.decode(bytes);
    if memchr::memchr(0, text.as_bytes()).is_some() {
        return Err(ReadError::Binary);
    }
    let text = if lines_end_in_bare_returns(&text) {
        text.replace('\r', "\n")
    } else {
        text.into_owned()
    };
    Ok(SourceFile::new(path.to_owned(), text))
}

/// Gives `text` the encoding, the byte order mark and the line ends of `original`.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (original_text, ..) = UTF_8.decode(original);
    let mut text = if lines_end_in_bare_returns(&original_text) {
        text.replace('\n', "\r")
    } else {
        text.to_owned()
    };
    let Some((encoding, _)) = Encoding::for_bom(original) else {
        return text.into_bytes();
    };
    text.insert(0, BYTE_ORDER_MARK);
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into_bytes()
    }
}

/// Classic Mac OS ends a line with a carriage return alone. None of our parsers accepts that,
/// so such a file is read with line feeds in their place.
fn lines_end_in_bare_returns(text: &str) -> bool {
    !text.trim_end_matches('\n').contains('\n')
        && (text.trim_end().contains('\r') || text.ends_with('\r'))
}
