//! The clients that `init` knows, and where each keeps its servers, skills and hooks.

use schemars::JsonSchema;
use serde::Deserialize;

/// Cursor and VS Code replace this with the folder that is open. The others have nothing like it.
pub(super) const OPEN_FOLDER: &str = "${workspaceFolder}";

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Client {
    Claude,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}

impl Client {
    pub const ALL: [Self; 5] =
        [Self::Claude, Self::Cursor, Self::Vscode, Self::Codex, Self::Gemini];

    pub fn config_file(self) -> &'static str {
        match self {
            Self::Claude => ".mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Gemini => ".gemini/settings.json",
        }
    }

    pub fn servers_key(self) -> &'static str {
        match self {
            Self::Claude | Self::Cursor | Self::Gemini => "mcpServers",
            Self::Vscode => "servers",
            Self::Codex => "mcp_servers",
        }
    }

    pub fn skills_folder(self) -> &'static str {
        if self == Self::Claude { ".claude/skills" } else { ".agents/skills" }
    }

    pub fn knows_the_open_folder(self) -> bool {
        matches!(self, Self::Cursor | Self::Vscode)
    }

    /// Any of these files shows that the client is in use.
    pub fn signs(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[".mcp.json", ".claude", "CLAUDE.md"],
            Self::Cursor => &[".cursor"],
            Self::Vscode => &[".vscode"],
            Self::Codex => &[".codex"],
            Self::Gemini => &[".gemini", "GEMINI.md"],
        }
    }
}
