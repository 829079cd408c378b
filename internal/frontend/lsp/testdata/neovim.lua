-- Drives `shadowlens lsp` (arg[1]) with Neovim's own client, in a workspace that has a proposal.
local function await(what, condition)
  assert(vim.wait(60000, condition, 10), 'gave up waiting for ' .. what)
end

vim.cmd.edit('lib.py')
local lib, app = vim.api.nvim_get_current_buf(), vim.fn.bufadd('app.py')
local client = vim.lsp.get_client_by_id(vim.lsp.start({ name = 'shadowlens', cmd = { arg[1], 'lsp' }, root_dir = vim.fn.getcwd() }))

await('the mark', function() return #vim.diagnostic.get(app) == 1 end)
local mark = vim.diagnostic.get(app)[1]
assert(mark.lnum == 2 and mark.source == 'shadowlens', vim.inspect(mark))

vim.api.nvim_buf_set_lines(lib, 0, 0, true, { '# unsaved' })
local lenses = client:request_sync('textDocument/codeLens', { textDocument = { uri = vim.uri_from_bufnr(lib) } }, 60000, lib).result
assert(lenses[1].range.start.line == 1 and lenses[1].command.title:find('1 new error'), vim.inspect(lenses))

local function run(lens)
  local reply = client:request_sync('workspace/executeCommand', lens.command, 60000, lib)
  assert(reply.result and reply.result.ok, vim.inspect(reply))
end

run(lenses[2])
assert(vim.api.nvim_get_current_buf() ~= lib and vim.fn.getline(1):find('tax'), 'the preview is not showing')
assert(vim.fn.getfperm(vim.fn.expand('%')) == 'r--------', 'the preview can be written')

vim.api.nvim_set_current_buf(lib)
local function text() return table.concat(vim.api.nvim_buf_get_lines(lib, 0, -1, true), '\n') end
local before = text()
vim.o.undolevels = vim.o.undolevels -- ends the undo step, as a key press would
run(lenses[3])
local after = text()
assert(after:find('tax'), after)
vim.cmd.undo()
assert(text() == before, 'one undo left ' .. text())
vim.cmd.redo()
assert(text() == after, 'one redo left ' .. text())
await('the mark to go', function() return #vim.diagnostic.get(app) == 0 end)
vim.cmd.wall()
client:stop()
await('the server to end', function() return vim.lsp.get_client_by_id(client.id) == nil end)
