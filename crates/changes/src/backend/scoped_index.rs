//! The part of git's index under one folder. libgit2 would verify and load all of it, so that a diff in one
//! workspace would cost as much as the repository is large.

use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use git2::{Index, IndexEntry, IndexTime, Oid};

const HEADER_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 20;
/// Ten numbers of file status, an object id and the flags.
const FIXED_BYTES: usize = 62;
const EXTENDED: u16 = 0x4000;
const STAGE: u16 = 0x3000;

fn number(bytes: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(4 * index..)?.first_chunk()?))
}

fn flags_at(bytes: &[u8], offset: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}

fn entry_of(bytes: &[u8], path: &[u8], flags: u16, written: Duration) -> Option<IndexEntry> {
    let field = |index| number(bytes, index);
    // Changed as the index was written, it may differ and yet have the same time and size.
    let nanos = Some(field(3)?).filter(|&nanos| nanos > 0).unwrap_or(999_999_999);
    let is_racy = Duration::new(field(2)?.into(), nanos) >= written;
    Some(IndexEntry {
        ctime: IndexTime::new(field(0)? as i32, field(1)?),
        mtime: IndexTime::new(if is_racy { 0 } else { field(2)? as i32 }, field(3)?),
        dev: field(4)?,
        ino: field(5)?,
        mode: field(6)?,
        uid: field(7)?,
        gid: field(8)?,
        file_size: field(9)?,
        id: Oid::from_bytes(bytes.get(40..60)?).ok()?,
        flags,
        flags_extended: if flags & EXTENDED == 0 { 0 } else { flags_at(bytes, FIXED_BYTES)? },
        path: path.to_owned(),
    })
}

/// `None` for anything but a plain index without conflicts in `dir`, which libgit2 then reads itself.
pub(super) fn read(file: &Path, dir: &str) -> Option<Index> {
    let written = file.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    let bytes = std::fs::read(file).ok().filter(|bytes| bytes.starts_with(b"DIRC"))?;
    let version = number(&bytes, 1).filter(|version| (2..=4).contains(version))?;
    let (prefix, mut index) = (format!("{dir}/"), Index::new().ok()?);
    let (mut rest, mut path) =
        (bytes.get(HEADER_BYTES..bytes.len().checked_sub(CHECKSUM_BYTES)?)?, Vec::new());
    for _ in 0..number(&bytes, 2)? {
        let flags = flags_at(rest, FIXED_BYTES - 2)?;
        let mut start = FIXED_BYTES + if flags & EXTENDED == 0 { 0 } else { 2 };
        // Version 4 says how much of the previous path to drop, seven bits at a time.
        let mut dropped =
            if version == 4 { usize::from(rest.get(start)? & 0x7F) } else { path.len() };
        while version == 4 && rest.get(start)? & 0x80 != 0 {
            start += 1;
            dropped = (dropped + 1).checked_mul(0x80)? | usize::from(rest.get(start)? & 0x7F);
        }
        start += usize::from(version == 4);
        let name = std::ffi::CStr::from_bytes_until_nul(rest.get(start..)?).ok()?.to_bytes();
        path.truncate(path.len().checked_sub(dropped)?);
        path.extend_from_slice(name);
        if path.starts_with(prefix.as_bytes()) {
            if flags & STAGE != 0 {
                return None;
            }
            index.add(&entry_of(rest, &path, flags, written)?).ok()?;
        }
        let length = start + name.len() + 1;
        rest = rest.get(if version == 4 { length } else { length.next_multiple_of(8) }..)?;
    }
    // An extension in lower case, as of a split or sparse index, changes what the entries mean.
    while !rest.is_empty() {
        if !rest[0].is_ascii_uppercase() {
            return None;
        }
        rest = rest.get(8 + number(rest, 1)? as usize..)?;
    }
    Some(index)
}
