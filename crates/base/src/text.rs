//! Reads files as people really save them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub const MIB: u64 = 1 << 20;

/// Decodes UTF-8 or UTF-16, with or without a byte order mark, and turns CRLF into LF. Bytes that are
/// neither are read as Latin-1.
pub fn decode(mut bytes: Vec<u8>) -> String {
    let mut text = match bytes[..] {
        [0xFF, 0xFE, ..] | [1..0x80, 0, _, 0, ..] => utf16(&bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..0x80, 0, ..] => utf16(&bytes, u16::from_be_bytes),
        _ => String::from_utf8(std::mem::take(&mut bytes))
            .unwrap_or_else(|error| mixed(error.as_bytes())),
    };
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    match (text.contains('\r'), text.contains('\n')) {
        (false, _) => text,
        (true, true) => text.replace("\r\n", "\n"),
        (true, false) => text.replace('\r', "\n"),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]]));
    char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn mixed(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
    }
    text
}

/// Reads a regular file of at most `max_bytes`. Anything else is refused unopened, because opening a
/// FIFO would block.
pub fn read(path: &Path, max_bytes: u64) -> io::Result<String> {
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
    Ok(decode(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_reads_alike() {
        let saved = "a: é\r\nb\r\n";
        let marked = format!("\u{FEFF}{saved}");
        let forms: [Vec<u8>; 6] = [
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            saved.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            b"a: \xE9\nb\n".to_vec(),
            "a: é\rb\r".into(),
        ];
        for bytes in forms {
            assert_eq!(decode(bytes), "a: é\nb\n");
        }
    }
}
