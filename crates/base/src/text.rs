//! Reads files as text: UTF-8, or UTF-16 with its byte order mark. Every line ending becomes LF.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

pub const MIB: u64 = 1 << 20;

/// A byte that is not UTF-8 becomes U+FFFD, as it does when Node loads the file.
pub fn decode(bytes: &[u8]) -> String {
    decode_as(UTF_8, bytes).0
}

/// A byte order mark overrules `encoding`. The flag says whether any bytes were malformed.
pub fn decode_as(encoding: &'static Encoding, bytes: &[u8]) -> (String, bool) {
    let (text, _, is_malformed) = encoding.decode(bytes);
    let text = if !text.contains('\r') {
        text.into_owned()
    } else if text.contains('\n') {
        text.replace("\r\n", "\n")
    } else {
        text.replace('\r', "\n")
    };
    (text, is_malformed)
}

/// Reads a regular file of at most `max_bytes`. Anything else is refused unopened, because opening a
/// FIFO would block.
pub fn read_bytes(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.len() > max_bytes {
        let message = format!("it is larger than {} MiB", max_bytes / MIB);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(max_bytes).read_to_end(&mut bytes)?;
    if bytes.iter().take(2).any(|&byte| byte == 0) {
        let message = "it is binary, or UTF-16 without a byte order mark; save it as UTF-8";
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(bytes)
}

/// Reads code, and other files whose own readers put up with a stray byte.
pub fn read(path: &Path, max_bytes: u64) -> io::Result<String> {
    Ok(decode(&read_bytes(path, max_bytes)?))
}

/// Reads data in which a replaced byte would be a wrong name or value.
pub fn read_exactly(path: &Path, max_bytes: u64) -> io::Result<String> {
    let (text, is_malformed) = decode_as(UTF_8, &read_bytes(path, max_bytes)?);
    if is_malformed {
        let line = text.split('\u{FFFD}').next().unwrap_or_default().matches('\n').count() + 1;
        let message = format!("line {line} is not UTF-8; save the file as UTF-8");
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_line_endings_make_no_difference() {
        let marked = "\u{FEFF}a: é\r\nb\r\n";
        let forms: [Vec<u8>; 4] = [
            marked.into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            "a: é\rb\r".into(),
        ];
        for bytes in forms {
            assert_eq!(decode(&bytes), "a: é\nb\n");
        }
    }

    #[test]
    fn another_encoding_is_named_and_not_guessed() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (bytes, cause) in [(&b"a\n\xE9\n"[..], "line 2 is not UTF-8"), (b"a\0\n\0", "UTF-16")] {
            std::fs::write(&file, bytes).unwrap();
            let error = read_exactly(file.path(), MIB).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
