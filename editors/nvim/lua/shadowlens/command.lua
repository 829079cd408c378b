--- :Shadowlens and its completion.
local attach = require('shadowlens.attach')
local config = require('shadowlens.config')
local preview = require('shadowlens.preview')
local quickfix = require('shadowlens.quickfix')
local server = require('shadowlens.server')
local state = require('shadowlens.state')
local text = require('shadowlens.text')

local M = {}

local START_TIMEOUT_MS = 5000

--- What an argument can name, by the word that names it.
---@alias shadowlens.Targets table<string, { proposalId: string, path?: string }>

---@return shadowlens.Targets
local function proposals()
  local targets = {}
  for _, proposal in ipairs(state.current.proposals) do
    targets[proposal.id] = { proposalId = proposal.id }
  end
  return targets
end

--- A file means the previewed proposal's, else that of the latest proposal that has it.
---@return shadowlens.Targets
local function files()
  local targets = {}
  local previewed = state.proposal(preview.current() or '')
  for _, proposal in ipairs(vim.list_extend(vim.list_slice(state.current.proposals), { previewed })) do
    for _, file in ipairs(proposal.files) do
      targets[text.name(file.path)] = { proposalId = proposal.id, path = file.path }
    end
  end
  return targets
end

--- Runs a command on the target, else on the previewed or the only proposal, else on the one that the person picks.
---@param verb string
---@param target? table
---@param tests? 'all'
local function on_proposal(verb, target, tests)
  ---@param chosen? table
  local function execute(chosen)
    server.execute(verb, chosen and vim.tbl_extend('error', chosen, { tests = tests }))
  end
  local all = state.current.proposals
  local previewed = preview.current()
  local id = previewed or #all == 1 and all[1].id
  if target or id or #all == 0 then
    return execute(target or id and { proposalId = id, implied = not previewed } or nil)
  end
  vim.ui.select(vim.iter(all):rev():totable(), {
    prompt = ('Proposal to %s:'):format(verb),
    format_item = function(proposal)
      return text.line(proposal.title)
    end,
  }, function(proposal)
    if proposal then
      execute({ proposalId = proposal.id })
    end
  end)
end

---@param tests? 'all' without it, a proposal gets the affected tests
---@return fun(verb: string, target?: table)
local function verify(tests)
  return function(_, target)
    if not config.options.verify then
      text.notify('verify is turned off in setup()')
    elseif #state.current.proposals > 0 then
      on_proposal('verify', target, tests)
    else
      server.execute('verify', { root = attach.root(vim.api.nvim_get_current_buf()) or vim.fn.getcwd() })
    end
  end
end

---@type table<string, { run: fun(verb: string, target?: table), targets?: (fun(): shadowlens.Targets), noun?: string }>
local subcommands = {
  preview = { run = on_proposal, targets = files, noun = 'file of a proposal' },
  apply = { run = on_proposal, targets = proposals, noun = 'proposal' },
  dismiss = { run = on_proposal, targets = proposals, noun = 'proposal' },
  verify = { run = verify(), targets = proposals, noun = 'proposal' },
  ['verify-all'] = { run = verify('all'), targets = proposals, noun = 'proposal' },
  list = { run = quickfix.open },
  log = {
    run = function()
      server.execute('showLog')
    end,
  },
}

---@param set table<string, any>
---@return string[]
local function sorted_keys(set)
  local keys = vim.tbl_keys(set)
  table.sort(keys)
  return keys
end

--- Starts the server if need be, and then waits to hear of the proposals: what a command means depends on them.
---@return boolean ready
local function prepare()
  local running = server.client()
  local is_new = not (running and running.initialized)
  local client = attach.all()
  if not client or not is_new then
    return client ~= nil
  end
  vim.wait(START_TIMEOUT_MS, function()
    return client.initialized == true or client:is_stopped()
  end, 10)
  ---@diagnostic disable-next-line: param-type-mismatch
  local reply = client.initialized and client:request_sync('shadowlens/state', vim.empty_dict(), START_TIMEOUT_MS)
  if not reply or reply.err then
    text.notify('the server has not answered; see :checkhealth shadowlens')
    return false
  end
  state.set(server.without_nulls(reply.result))
  return true
end

---@param words string[]
local function run(words)
  local verb, argument = words[1] or 'list', words[2]
  local subcommand = subcommands[verb]
  if not subcommand then
    return text.notify(('unknown subcommand "%s"; use one of %s'):format(verb, table.concat(sorted_keys(subcommands), ', ')))
  elseif #words > (subcommand.targets and 2 or 1) then
    return text.notify(('too many arguments for %s'):format(verb))
  elseif not prepare() then
    return
  end
  local target = argument and subcommand.targets()[argument]
  if argument and not target then
    return text.notify(('"%s" is not a %s'):format(argument, subcommand.noun))
  end
  subcommand.run(verb, target)
end

---@param lead string
---@param line string
---@param cursor integer
---@return string[]
local function complete(lead, line, cursor)
  local before = vim.split(line:sub(1, cursor - #lead):match('%f[%a]Sh%a*%s+(.*)$') or '', '%s+', { trimempty = true })
  local subcommand = #before == 1 and subcommands[before[1]]
  local choices = #before == 0 and subcommands or subcommand and subcommand.targets and subcommand.targets() or {}
  return vim
    .iter(sorted_keys(choices))
    :map(function(word)
      word = vim.fn.escape(word, ' \\')
      return vim.startswith(word, lead) and word or nil
    end)
    :totable()
end

function M.define()
  vim.api.nvim_create_user_command('Shadowlens', function(call)
    run(call.fargs)
  end, { nargs = '*', complete = complete, desc = "Act on an agent's proposed patch" })
end

return M
