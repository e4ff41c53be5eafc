//! The MCP clients that `init` knows, and where each keeps its servers.

use schemars::JsonSchema;
use serde::Deserialize;

/// Cursor and VS Code replace this with the folder that is open. Claude Code has nothing like it.
pub(super) const OPEN_FOLDER: &str = "${workspaceFolder}";

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Client {
    Claude,
    Cursor,
    Vscode,
}

impl Client {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Cursor, Self::Vscode];

    pub fn config_file(self) -> &'static str {
        match self {
            Self::Claude => ".mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
        }
    }

    pub fn servers_key(self) -> &'static str {
        match self {
            Self::Claude | Self::Cursor => "mcpServers",
            Self::Vscode => "servers",
        }
    }

    /// Any of these files shows that the client is in use.
    pub fn signs(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[".mcp.json", ".claude", "CLAUDE.md"],
            Self::Cursor => &[".cursor"],
            Self::Vscode => &[".vscode"],
        }
    }
}
