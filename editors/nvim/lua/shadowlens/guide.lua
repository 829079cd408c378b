--- The steps from a new installation to a connected agent. Each runs in a coroutine, and waits for the program or the person.
local program = require('shadowlens.program')
local server = require('shadowlens.server')
local text = require('shadowlens.text')
local transcript = require('shadowlens.transcript')

local M = {}

--- The agents that `shadowlens init` knows.
M.clients = { 'claude', 'codex', 'copilot', 'cursor', 'gemini', 'opencode', 'vscode' }

--- Calls `start`, and waits until that calls back.
---@param start fun(done: fun(value: any))
---@return any value
local function await(start)
  local thread = coroutine.running()
  start(vim.schedule_wrap(function(value)
    assert(coroutine.resume(thread, value))
  end))
  return coroutine.yield()
end

---@param prompt string
---@param choices string[]
---@return string? choice
local function pick(prompt, choices)
  return await(function(done)
    vim.ui.select(choices, { prompt = prompt }, done)
  end)
end

--- A picker's first choice is its default, so that is No.
---@param question string
---@return boolean
local function agrees(question)
  return pick(question, { 'No', 'Yes' }) == 'Yes'
end

---@param arguments string[]
---@return boolean ok
local function run(arguments)
  transcript.write(('$ shadowlens %s\n'):format(text.name(table.concat(arguments, ' '))))
  local ok = await(function(done)
    program.run(arguments, transcript.write, done)
  end)
  transcript.write(ok and '\n' or '✗ That failed. Mend the cause above, and try again.\n\n')
  return ok
end

--- Has the server look at its folders again, which also renews the set-up problems.
---@return shadowlens.Folder[]
local function inspect()
  return await(function(done)
    server.request('shadowlens/health', vim.empty_dict(), done)
  end).folders
end

local function install()
  run({ 'tools', 'install' })
  inspect()
end

---@param folder shadowlens.Folder
local function offer_tools(folder)
  local missing = {}
  for name, tool in vim.spairs(folder.tools) do
    if not tool.available then
      table.insert(missing, name)
    end
  end
  if #missing > 0 and agrees(('Missing: %s. Install the checkers?'):format(table.concat(missing, ', '))) then
    install()
  end
end

--- `shadowlens init` goes on to warn if the link's directory is not on PATH.
local function offer_link()
  local words = program.words()
  local link = vim.fs.normalize('~/.local/bin/shadowlens')
  if program.on_path() or #words > 1 or vim.uv.fs_lstat(link) then
    return
  elseif not agrees('Agents need shadowlens on PATH. Link it as ~/.local/bin/shadowlens?') then
    return
  end
  local ok, failure = pcall(function()
    vim.fn.mkdir(vim.fs.dirname(link), 'p')
    assert(vim.uv.fs_symlink(vim.fs.abspath(vim.fn.exepath(words[1])), link))
  end)
  transcript.write(ok and ('✓ Linked %s.\n\n'):format(link) or ('✗ Cannot link %s: %s\n\n'):format(link, failure))
end

--- Asks only after the program has said what trust allows.
---@param root string
local function offer_trust(root)
  local help = ''
  local ok = await(function(done)
    program.run({ 'trust', '--help' }, function(output)
      help = help .. output
    end, done)
  end)
  transcript.write((help:match('\n\n(.*)\n\nExit status') or help) .. '\n\n')
  if ok and agrees(('Trust %s, which allows the above?'):format(text.name(root))) then
    run({ 'trust', '--yes', root })
    inspect()
  else
    transcript.write('No trust was given. :Shadowlens trust asks again.\n\n')
  end
end

---@param root string
---@param client? string
local function init(root, client)
  local folder = vim.iter(inspect()):find(function(candidate)
    return vim.uri_to_fname(candidate.uri) == root
  end)
  if folder then
    offer_tools(folder)
  end
  offer_link()
  client = client or pick(('Agent to connect in %s:'):format(text.name(root)), M.clients)
  if not client then
    return
  end
  -- Trust comes first, so that what the agent will still ask of the person is the last thing on the screen.
  if not (folder and folder.trusted) then
    offer_trust(root)
  end
  if run({ 'init', client, '--root', root }) then
    transcript.write(':Shadowlens sample shows a breaking patch, and writes nothing.\n')
  end
end

---@param step fun(root: string, client?: string)
---@return fun(root: string, client?: string)
local function in_coroutine(step)
  return function(root, client)
    coroutine.wrap(step)(root, client)
  end
end

M.init = in_coroutine(init)
M.install = in_coroutine(install)
M.trust = in_coroutine(offer_trust)

return M
