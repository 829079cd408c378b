---@meta
--- What the plugin reads of the server's custom messages. docs/protocols.md has them in full.

---@alias shadowlens.Level 'idle'|'passed'|'running'|'unchecked'|'warning'|'failed'|'broken'

---@class shadowlens.State
---@field status? { level: shadowlens.Level, text: string }
---@field problems shadowlens.Problem[]
---@field turns shadowlens.Change[]
---@field proposals shadowlens.Proposal[]
---@field ended shadowlens.Ended[]
---@field applied shadowlens.Applied[]
---@field checks shadowlens.Check[]
---@field runs shadowlens.Run[]

--- The argument of a command. It has one of the two ids.
---@class shadowlens.Target
---@field proposalId? string
---@field turnId? string
---@field path? string
---@field implied? boolean

---@class shadowlens.Judged
---@field id string
---@field root string
---@field folder? string
---@field title string

--- A turn or a proposal.
---@class shadowlens.Change: shadowlens.Judged
---@field author string
---@field files shadowlens.ProposalFile[]
---@field suppressions? { path: string, text: string, location?: lsp.Location }[]
---@field notChecked? { path?: string, reason: string }[]
---@field tests? shadowlens.Failure[] those that a turn has broken

---@class shadowlens.Proposal: shadowlens.Change
---@field revision? integer

---@alias shadowlens.Check { author: string, root: string, folder?: string }
---@alias shadowlens.Ended { id: string, author: string, root: string, folder: string, reason: string }
---@alias shadowlens.Applied { id: string, author: string, root: string, title: string, unsaved?: string[] }
---@alias shadowlens.Failure { test?: string, message: string, path?: string, location?: lsp.Location }

---@class shadowlens.Problem
---@field root? string
---@field folder? string
---@field level 'broken'|'unchecked'
---@field message string
---@field remedy string
---@field action? 'installTools'|'openFile'
---@field uri? string

---@class shadowlens.File
---@field path string
---@field uri string
---@field oldUri? string
---@field oldPath? string
---@field label? string
---@field status 'created'|'modified'|'renamed'|'deleted'|'untouched'

---@class shadowlens.ProposalFile: shadowlens.File
---@field findings { message: string, severity: string, blocking?: boolean, location?: lsp.Location }[]

---@class shadowlens.PreviewFile: shadowlens.File
---@field original string
---@field patched string
---@field diagnostics lsp.Diagnostic[]

---@class shadowlens.Preview
---@field title string
---@field files shadowlens.PreviewFile[]

---@class shadowlens.Run: shadowlens.Judged
---@field failures shadowlens.Failure[]

---@class shadowlens.Folder
---@field uri string
---@field root string
---@field trusted? boolean
---@field agents? string[]
---@field tools table<string, { available: boolean, path?: string }>
---@field pythonFiles integer
---@field pythonEnvironment? { path: string, version?: string }
---@field issue? string
