// The parts of the server's own messages that the extension reads. docs/protocols.md describes them.
import { type Diagnostic, type Location, NotificationType, RequestType, RequestType0 } from "vscode-languageclient/node";

/** The argument of each of the server's commands. */
export interface Target {
  proposalId?: string;
  turnId?: string;
  /** The person did not choose the proposal: it is the only one. */
  implied?: boolean;
  path?: string;
  root?: string;
  /** By default the affected tests of a proposal, and all of a real tree. */
  tests?: "all" | "affected";
  runId?: string;
  log?: string;
}

/** From best to worst. */
export const levels = ["idle", "passed", "running", "unchecked", "warning", "failed", "broken"] as const;
export type Level = (typeof levels)[number];

export interface FileName {
  path: string;
  status: "created" | "modified" | "renamed" | "deleted" | "untouched";
  uri: string;
  /** A rename's old name. An older server leaves out this and the label. */
  oldPath?: string | null;
  /** The shortest end of the path that tells it from the others of its list. */
  label?: string;
}

export interface Finding {
  message: string;
  severity: "error" | "warning" | "info";
  /** It is false for advice. An older server leaves it out. */
  blocking?: boolean;
  code: string;
  source: string;
  location: Location | null;
}

export interface ListedFile extends FileName {
  findings: Finding[];
}

/** A changed file that no checker covered or, without a path, a checker that gave no answer. */
export interface Gap {
  path: string | null;
  reason: string;
}

export interface Suppression {
  path: string;
  text: string;
  location: Location | null;
}

/** What an author did in a folder. */
export interface Entry {
  id: string;
  author: string;
  root: string;
  /** A short name that tells the root from the window's others. */
  folder: string;
}

export interface Verdict {
  level: Level;
  title: string;
  /** A short phrase that has the result first, and no sign. */
  outcome: string;
}

/** What a proposal and a turn have in common. */
export interface Change extends Entry, Verdict {
  files: ListedFile[];
  suppressions: Suppression[];
  notChecked: Gap[];
}

export interface Proposal extends Change {
  decision: "apply_patch" | "revise_patch";
  /** The disk has changed, and the verdict is being renewed. */
  rechecking?: boolean;
}

export interface Turn extends Change {
  /** The tests that it broke. */
  tests: Failure[];
}

export interface Check extends Entry {
  message: string;
}

export interface Ended extends Entry {
  reason: string;
}

export interface Applied extends Entry {
  title: string;
  outcome: string;
  level: Level;
  /** The patch is only listed for its unsaved files. */
  reverted: boolean;
  /** The paths that are still to be saved. */
  unsaved: string[];
}

/** Why a folder cannot be checked. */
export interface Problem {
  root: string;
  folder: string;
  /** It is unchecked if the other checkers still give a verdict. */
  level: Level;
  message: string;
  remedy: string;
  action: "installTools" | "openFile" | null;
  uri?: string | null;
}

export interface RunCommand {
  text: string;
  status: "pending" | "running" | "passed" | "failed" | "skipped";
  ending: string | null;
  log: string | null;
}

export interface Failure {
  test: string | null;
  message: string;
  path: string | null;
  log: string | null;
  location: Location | null;
}

export interface Run extends Verdict {
  id: string;
  root: string;
  folder: string;
  outdated: boolean;
  proposalId: string | null;
  commands: RunCommand[];
  failures: Failure[];
}

/** The worst state in the window. Its text holds only counts and fixed words. */
export interface Status {
  level: Level;
  text: string;
  lines: string[];
}

/** Each list has its oldest entry first. */
export interface State {
  status: Status;
  problems: readonly Problem[];
  turns: readonly Turn[];
  proposals: readonly Proposal[];
  applied: readonly Applied[];
  ended: readonly Ended[];
  checks: readonly Check[];
  runs: readonly Run[];
}

export const emptyState: State = {
  status: { level: "idle", text: "", lines: [] },
  problems: [],
  turns: [],
  proposals: [],
  applied: [],
  ended: [],
  checks: [],
  runs: [],
};

export interface PreviewFile extends FileName {
  original: string;
  patched: string;
  diagnostics: Diagnostic[];
}

export interface FolderHealth {
  root: string;
  pythonFiles: number;
  tools: Record<string, { available: boolean }>;
  issue: string | null;
  /** An older server leaves out this and the agents. */
  trusted?: boolean;
  /** The clients that `init` has set up for the folder. */
  agents?: string[];
}

/** A file of a proposal or of a turn. */
export type FileTarget = Pick<Target, "proposalId" | "turnId"> & { path: string };

export const stateChanged = new NotificationType<State>("shadowlens/stateChanged");
export const stateRequest = new RequestType0<State, void>("shadowlens/state");
export const showPreview = new NotificationType<FileTarget>("shadowlens/showPreview");
export const previewRequest = new RequestType<FileTarget, { files: PreviewFile[] }, void>("shadowlens/preview");
export const copyText = new NotificationType<{ text: string }>("shadowlens/copy");
export const healthRequest = new RequestType0<{ folders: FolderHealth[] }, void>("shadowlens/health");
