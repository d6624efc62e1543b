import { existsSync } from 'node:fs';
import { posix, win32 } from 'node:path';

/** What a client's file depends on. */
export interface Machine {
  readonly platform: NodeJS.Platform;
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  readonly exists?: (path: string) => boolean;
}

interface Client {
  readonly title: string;
  /** The key that holds its servers. */
  readonly section: string;
  /** Whether its entries name their transport. */
  readonly typed: boolean;
  /** Its file in a project, if it has such a file. */
  readonly projectFile?: string;
  userFile(machine: Machine): string;
  /** What makes it take the new entry. */
  readonly next: string;
}

function join({ platform }: Machine, ...parts: string[]): string {
  return (platform === 'win32' ? win32 : posix).join(...parts);
}

/** Where desktop programs keep their settings. */
function settings(machine: Machine, ...parts: string[]): string {
  const { platform, home, env } = machine;
  if (platform === 'darwin') return join(machine, home, 'Library/Application Support', ...parts);
  if (platform === 'win32') return join(machine, env.APPDATA || `${home}/AppData/Roaming`, ...parts);
  return join(machine, env.XDG_CONFIG_HOME || `${home}/.config`, ...parts);
}

function claudeDesktopFile(machine: Machine): string {
  const { platform, home, env, exists = existsSync } = machine;
  const file = 'Claude/claude_desktop_config.json';
  const usual = settings(machine, file);
  if (platform !== 'win32') return usual;
  // Windows gives the MSIX build a private copy of %APPDATA%, and a file there hides the usual one.
  const local = env.LOCALAPPDATA || `${home}/AppData/Local`;
  const packaged = join(machine, local, 'Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming', file);
  return exists(packaged) || (exists(win32.dirname(packaged)) && !exists(usual)) ? packaged : usual;
}

export const CLIENTS: Readonly<Record<string, Client>> = {
  'claude-desktop': {
    title: 'Claude Desktop',
    section: 'mcpServers',
    typed: false,
    userFile: claudeDesktopFile,
    next: 'Quit Claude Desktop and start it again.',
  },
  'claude-code': {
    title: 'Claude Code',
    section: 'mcpServers',
    typed: true,
    projectFile: '.mcp.json',
    userFile: (machine) => join(machine, machine.env.CLAUDE_CONFIG_DIR || machine.home, '.claude.json'),
    next: 'Start Claude Code, and check it with /mcp.',
  },
  cursor: {
    title: 'Cursor',
    section: 'mcpServers',
    typed: true,
    projectFile: '.cursor/mcp.json',
    userFile: (machine) => join(machine, machine.home, '.cursor/mcp.json'),
    next: "Switch it on in Cursor's MCP settings.",
  },
  vscode: {
    title: 'VS Code',
    section: 'servers',
    typed: true,
    projectFile: '.vscode/mcp.json',
    userFile: (machine) => settings(machine, 'Code/User/mcp.json'),
    next: 'Start it with the command "MCP: List Servers".',
  },
};

export const CLIENT_NAMES = Object.keys(CLIENTS);
