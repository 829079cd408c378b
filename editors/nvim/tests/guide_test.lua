--- A new user's first minutes. The tests build on each other.
local editor = require('tests.editor')
local shadowlens = require('shadowlens')
local world = require('tests.world')

local own_bin = vim.env.HOME .. '/.local/bin'

--- Restarts with neither shadowlens nor a checker on PATH.
local function start_bare()
  editor.stop_server()
  world.run({ vim.env.SHADOWLENS, 'daemon', 'stop' })
  local directories = vim.tbl_filter(function(directory)
    return not vim.iter({ 'shadowlens', 'pyright', 'ruff', 'uv' }):any(function(program)
      return vim.fn.executable(directory .. '/' .. program) == 1
    end)
  end, vim.split(vim.env.PATH, ':'))
  vim.env.PATH = own_bin .. ':' .. table.concat(directories, ':')
  shadowlens.setup({ cmd = { vim.env.SHADOWLENS, 'lsp' } })
end

--- Puts the checkers in place while the next question is open, so that `tools install` has nothing to download.
local function spare_the_downloads()
  local pick = vim.ui.select
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.ui.select = function(...)
    vim.ui.select = pick
    local bin = vim.env.SHADOWLENS_DATA_DIR .. '/bin/'
    vim.fn.mkdir(bin, 'p')
    for _, program in ipairs({ 'pyright', 'pyright-langserver', 'ruff', 'uv' }) do
      assert(vim.uv.fs_symlink(vim.env.TOOLS .. '/bin/' .. program, bin .. program))
    end
    pick(...)
  end
end

---@return string
local function health_report()
  vim.cmd('silent checkhealth shadowlens')
  local report = world.await('the report', function()
    return editor.text(0):find('Python environment') and editor.text(0)
  end)
  vim.cmd.bwipeout()
  return report
end

---@return string
local function trusted()
  return vim.trim(world.run({ vim.env.SHADOWLENS, 'trust', '--list' }))
end

return {
  {
    'without the checkers, the status line, the list and checkhealth name the next steps',
    function()
      start_bare()
      editor.status_has('✗ shadowlens: cannot check · :Shadowlens install')
      vim.cmd('Shadowlens list')
      editor.sees('✗ Cannot check in shop: ')
      editor.sees(':Shadowlens install does that.')
      local report = health_report()
      for _, step in ipairs({ 'pyright is missing', 'not on PATH', 'No agent is set up', 'Not trusted', ':Shadowlens init' }) do
        editor.contains(report, step)
      end
    end,
  },
  {
    'init changes nothing that the person declines',
    function()
      editor.will_pick('No', 'No', 'none of them')
      vim.cmd('Shadowlens init')
      world.await('three questions', function()
        return #editor.questions == 3
      end)
      local known = world.run({ vim.env.SHADOWLENS, 'init', '--help' }):match('one of ([^.]+)')
      editor.equal(table.concat(editor.questions[3].labels, ', '), known)
      editor.will_pick('No')
      vim.cmd('Shadowlens trust')
      editor.sees('No trust was given')
      editor.sees("a check runs the checkers of the project's own environment")
      editor.equal({ trusted(), vim.fn.glob(own_bin), vim.fn.glob('.mcp.json') }, { '', '', '' })
      editor.status_has('cannot check')
    end,
  },
  {
    'init installs the checkers, links the program, trusts the project and connects the agent',
    function()
      editor.will_pick('Yes', 'Yes', 'claude', 'Yes')
      spare_the_downloads()
      vim.cmd('Shadowlens init')
      editor.sees('✓ Registered with Claude Code')
      editor.contains(editor.text(0), 'Already installed: pyright')
      editor.sees('Next: ')
      editor.sees(':Shadowlens sample shows')
      editor.contains(world.read('.claude/settings.json'), 'shadowlens hook')
      editor.equal({ trusted(), vim.fn.exepath('shadowlens') }, { world.project, own_bin .. '/shadowlens' })
      editor.equal(shadowlens.status(), '')
      local report = health_report()
      for _, step in ipairs({ 'OK pyright: ', 'OK Agents find shadowlens', 'OK Agents: claude', 'OK The project is trusted' }) do
        editor.contains(report, step)
      end
    end,
  },
  {
    'a later init asks nothing, and shows why the program refuses',
    function()
      world.write('.gemini/settings.json', '{ broken')
      vim.cmd('Shadowlens init gemini')
      editor.sees('✗ That failed')
      editor.sees('.gemini/settings.json')
      editor.equal(world.read('.gemini/settings.json'), '{ broken')
      vim.cmd('Shadowlens init clippy')
      editor.is_told('"clippy" is not a client; use one of claude')
    end,
  },
  {
    'the sample patch shows in the list',
    function()
      vim.cmd('Shadowlens sample')
      editor.sees('· Patch by sample')
      editor.status_has('✗')
    end,
  },
  {
    'spoilt settings show with their remedy until they are mended',
    function()
      editor.edit('pyproject.toml')
      editor.press('Go[spoilt<Esc>')
      vim.cmd('silent write')
      editor.status_has('✗ shadowlens: cannot check · :Shadowlens list')
      editor.edit('src/shop/orders.py')
      vim.cmd('Shadowlens list')
      vim.cmd('silent bwipeout pyproject.toml')
      world.await('the entry to get a new buffer', function()
        return vim.fn.getqflist()[2].bufnr > 0
      end)
      editor.sees('✗ Cannot check in shop: ')
      editor.sees('pyproject.toml|1 col 1| Correct pyproject.toml')
      vim.cmd('silent cc 2')
      editor.equal(vim.fn.expand('%:t'), 'pyproject.toml')
      editor.press('Gdd')
      vim.cmd('silent write')
      editor.loses('Cannot check')
      editor.equal(shadowlens.status(), '')
    end,
  },
  {
    'a further checker that cannot run does not look like a broken set-up',
    function()
      editor.edit('pyproject.toml')
      editor.press('Go[tool.mypy]<CR>strict = true<Esc>')
      vim.cmd('silent write')
      editor.status_has('? shadowlens: not fully checked')
      vim.cmd('Shadowlens list')
      editor.sees('? Cannot fully check in shop: mypy does not run')
      vim.cmd('cclose')
      editor.press('Gdk')
      vim.cmd('silent write')
      world.await('the problem to go', function()
        return shadowlens.status() == ''
      end)
    end,
  },
  {
    'verify finds uv where only `tools install` has put it',
    function()
      local python = { markers = { 'pyproject.toml' }, commands = { 'uv --version' } }
      world.write(vim.env.VERIFY_MCP_CONFIG, vim.json.encode({ timeoutMs = 60000, profiles = { python = python } }))
      editor.equal(vim.fn.executable('uv'), 0)
      vim.cmd('Shadowlens verify')
      editor.status_has('✓ shadowlens: passed')
    end,
  },
}
