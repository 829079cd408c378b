---@meta
--- What the plugin reads of the server's custom messages. docs/lsp.md has them in full.

---@class shadowlens.State
---@field proposals shadowlens.Proposal[]
---@field checks { author: string, message: string }[]
---@field runs shadowlens.Run[]

---@class shadowlens.Proposal
---@field id string
---@field title string
---@field files shadowlens.ProposalFile[]

---@class shadowlens.File
---@field path string
---@field uri string
---@field oldUri? string
---@field status 'created'|'modified'|'renamed'|'deleted'|'untouched'

---@class shadowlens.ProposalFile: shadowlens.File
---@field findings { message: string, severity: string, location?: lsp.Location }[]

---@class shadowlens.PreviewFile: shadowlens.File
---@field original string
---@field patched string
---@field diagnostics lsp.Diagnostic[]

---@class shadowlens.Preview
---@field proposalId string
---@field title string
---@field files shadowlens.PreviewFile[]

---@class shadowlens.Run
---@field title string
---@field outdated boolean
---@field affected? boolean
---@field proposalId? string
---@field failures { test?: string, message: string, path?: string, location?: lsp.Location }[]

---@class shadowlens.Folder
---@field root string
---@field tools table<string, { available: boolean, path?: string }>
---@field pythonFiles integer
---@field pythonEnvironment? { path: string, version?: string }
---@field issue? string
