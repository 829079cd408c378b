--- :checkhealth shadowlens
local config = require('shadowlens.config')
local program = require('shadowlens.program')
local server = require('shadowlens.server')
local state = require('shadowlens.state')
local text = require('shadowlens.text')

local health = vim.health
local M = {}

local TIMEOUT_MS = 20000

---@param folder shadowlens.Folder
local function report_problems(folder)
  local problems = vim.tbl_filter(function(problem)
    return problem.root == folder.root
  end, state.current.problems)
  for _, problem in ipairs(problems) do
    if problem.level == 'unchecked' then
      health.warn('Cannot fully check: ' .. text.line(problem.message), text.line(problem.remedy))
    else
      health.error('Cannot check: ' .. text.line(problem.message), text.line(problem.remedy))
    end
  end
  if folder.issue and #problems == 0 then
    health.error(text.line(folder.issue), 'Run `shadowlens doctor` in the project.')
  end
end

--- An older server tells of neither agents nor trust.
---@param folder shadowlens.Folder
local function report_agents(folder)
  if folder.agents and #folder.agents > 0 then
    health.ok('Agents: ' .. table.concat(folder.agents, ', '))
  elseif folder.agents then
    health.warn('No agent is set up here, unless by a plugin of its own', 'Run `:Shadowlens init`.')
  end
  if folder.trusted then
    health.ok('The project is trusted')
  elseif folder.trusted == false then
    health.info('Not trusted, so its own checkers, such as mypy, do not run: `:Shadowlens trust`')
  end
end

local function report_path()
  local path = program.on_path()
  if path then
    health.ok('Agents find shadowlens on PATH: ' .. text.name(path))
  else
    health.warn('shadowlens is not on PATH, so agents will not find it', '`:Shadowlens init` offers to link it.')
  end
end

---@param folder shadowlens.Folder
local function report(folder)
  health.start('Project ' .. text.name(folder.root))
  report_problems(folder)
  report_agents(folder)
  if folder.pythonFiles == 0 then
    return health.info('No Python files: only verify applies here')
  end
  for name, tool in vim.spairs(folder.tools) do
    if tool.available then
      health.ok(('%s: %s'):format(name, text.name(tool.path or 'found')))
    else
      health.warn(name .. ' is missing', 'Run `:Shadowlens install`.')
    end
  end
  if folder.pythonEnvironment then
    health.ok('Python environment: ' .. text.name(folder.pythonEnvironment.path))
  else
    health.warn('No Python environment, so imports may not resolve', "Install the project's dependencies in .venv.")
  end
  health.info('`:Shadowlens sample` shows a breaking patch, and writes nothing')
end

function M.check()
  health.start('Server')
  if not config.is_set then
    return health.error('The plugin is not set up', 'Call require("shadowlens").setup().')
  end
  local executable = config.options.cmd[1]
  local client = server.client()
  if vim.fn.executable(executable) == 0 then
    return health.error('Cannot run ' .. executable, 'Put it on PATH, or set cmd in setup().')
  elseif not client and server.halted then
    return health.error('The server has ended', { 'Read ' .. vim.lsp.log.get_filename(), ':Shadowlens list starts it again.' })
  elseif not client then
    return health.info('The server starts when you open a project or a Python file. There, run `:Shadowlens init`')
  end
  vim.wait(TIMEOUT_MS, function()
    return client.initialized == true
  end, 10)
  ---@diagnostic disable-next-line: param-type-mismatch
  local reply, failure = client:request_sync('shadowlens/health', vim.empty_dict(), TIMEOUT_MS)
  if not reply or reply.err then
    return health.error('The server gave no report: ' .. text.line(reply and reply.err.message or failure or 'it has ended'))
  end
  health.ok(('shadowlens %s is running: %s'):format(reply.result.version, vim.fn.exepath(executable)))
  report_path()
  if #vim.lsp.get_clients({ name = 'shadowlens' }) > 1 then
    health.warn('A second server repeats the marks', 'Remove vim.lsp.enable("shadowlens") from your configuration.')
  end
  for _, folder in ipairs(server.without_nulls(reply.result.folders)) do
    report(folder)
  end
end

return M
