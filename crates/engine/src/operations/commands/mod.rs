//! What only the command line has.

pub(super) mod doctor;
pub(super) mod init;
pub(super) mod output_file;
pub(super) mod report;
pub(super) mod stop_hook;
