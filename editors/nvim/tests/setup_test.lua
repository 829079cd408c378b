local editor = require('tests.editor')
local server = require('shadowlens.server')
local shadowlens = require('shadowlens')
local world = require('tests.world')

local api = vim.api

--- Starts Neovim twice with a snippet of the manual as its init.lua, and a local clone's URL in it.
---@param marker string tells the snippet from the others
---@param prelude string
local function try_snippet(marker, prelude)
  local source = world.scratch .. '/source/shadowlens'
  if not vim.uv.fs_stat(source) then
    vim.fn.mkdir(source .. '/editors', 'p')
    world.run({ 'cp', '-R', world.plugin, source .. '/editors/nvim' })
    for _, command in ipairs({ { 'init' }, { 'add', '.' }, { 'commit', '--no-gpg-sign', '-m', 'plugin' } }) do
      world.run(vim.list_extend({ 'git', '-C', source, '-c', 'user.name=test', '-c', 'user.email=test@example.com' }, command))
    end
  end
  local snippet = vim.iter(world.read(world.repository .. '/docs/editors.md'):gmatch('```lua\n(.-)```')):find(function(block)
    return block:find(marker, 1, true) ~= nil
  end)
  local init, urls = assert(snippet, 'the manual has no ' .. marker):gsub('REPOSITORY_URL', 'file://' .. source)
  editor.equal(urls, 1)
  local app = marker:gsub('%A', '')
  world.write(('%s/%s/init.lua'):format(vim.env.XDG_CONFIG_HOME, app), prelude:format(init))
  local probe = [[lua vim.wait(60000, function() return require('shadowlens').status():find('errors') ~= nil end)
    vim.cmd.help('shadowlens-commands')
    io.write(require('shadowlens').status(), ' ', vim.fn.exists(':Shadowlens'), ' ', vim.fn.expand('%:t'), ' ', vim.v.errmsg)]]
  for _ = 1, 2 do
    local output = world.run({ vim.v.progpath, '--headless', '-c', probe, '-c', 'qall!' }, { env = { NVIM_APPNAME = app } })
    editor.contains(output, '✗ shadowlens: 2 errors 2 shadowlens.txt')
  end
end

local tests = {
  {
    'one server follows buffers into other projects and through a change of name',
    function()
      world.write(world.scratch .. '/second/pyproject.toml', '')
      editor.edit(world.scratch .. '/second/notes.txt')
      local client = assert(server.client())
      world.await('the second folder', function()
        return #client.workspace_folders == 2
      end)
      editor.equal(client.workspace_folders[2].name, world.scratch .. '/second')
      editor.propose()
      api.nvim_buf_set_lines(0, 0, -1, false, vim.fn.readfile('src/shop/catalog.py'))
      vim.cmd('silent file src/shop/catalog.py')
      editor.sees('| Preview')
      editor.equal(#vim.lsp.get_clients(), 1)
    end,
  },
  {
    "Neovim's own lenses are left as they were, and do not repeat ours",
    function()
      local buf, codelens = editor.edit('src/shop/catalog.py'), vim.lsp.codelens
      editor.propose()
      editor.sees('| Preview')
      editor.equal(codelens.is_enabled and codelens.is_enabled({ bufnr = buf }) or false, false)
      editor.equal(vim.lsp.get_clients({ method = 'textDocument/codeLens' }), {})
      editor.equal(assert(vim.diagnostic.config()).virtual_text, false)
    end,
  },
  {
    'bad options and arguments are named',
    function()
      editor.contains(select(2, pcall(shadowlens.setup, { comand = {} })) or '', 'unknown option "comand"')
      ---@diagnostic disable-next-line: assign-type-mismatch
      editor.contains(select(2, pcall(shadowlens.setup, { cmd = 'shadowlens' })) or '', 'cmd: expected a list')
      for arguments, notice in pairs({
        aply = 'unknown subcommand "aply"',
        ['list all'] = 'too many arguments for list',
        ['preview x.py'] = '"x.py" is not a file of a proposal',
        apply = 'no patch is proposed',
      }) do
        vim.cmd('Shadowlens ' .. arguments)
        editor.is_told(notice)
      end
    end,
  },
  {
    'checkhealth reports the server and the tools',
    function()
      vim.cmd('silent checkhealth shadowlens')
      world.await('the report', function()
        return editor.text(0):find('OK pyright: ')
      end)
      editor.contains(editor.text(0), 'is running')
      editor.contains(editor.text(0), 'Project ' .. world.project)
    end,
  },
  {
    'a missing binary gives one notice, and a restarted server shows the proposal again',
    function()
      editor.edit('src/shop/catalog.py')
      editor.propose()
      editor.sees('| Verify')
      editor.stop_server()
      editor.loses('| Preview')
      editor.equal(shadowlens.status(), '')
      shadowlens.setup({ cmd = { 'no-such-shadowlens' } })
      editor.edit('src/shop/orders.py')
      editor.edit('src/shop/catalog.py')
      editor.equal(editor.notices, { 'shadowlens: cannot run no-such-shadowlens: put it on PATH, or set cmd in setup()' })
      editor.equal(shadowlens.status(), '✗ shadowlens: cannot check · :Shadowlens list')
      vim.cmd('Shadowlens list')
      editor.sees('Put it on PATH, or set cmd in setup().')
      shadowlens.setup({ verify = false })
      editor.sees('| Apply | Dismiss')
      vim.cmd('Shadowlens verify')
      editor.is_told('verify is turned off')
      editor.stop_server()
      shadowlens.setup()
      editor.sees('| Verify')
    end,
  },
  {
    'after a crash, the first command starts the server and knows of the proposals',
    function()
      editor.edit('src/shop/catalog.py')
      editor.propose()
      editor.propose(world.read('harmless.patch'), 'other')
      local pid = vim.iter(api.nvim_get_proc_children(vim.fn.getpid())):find(function(child)
        return vim.fn.system({ 'ps', '-o', 'args=', '-p', tostring(child) }):find('shadowlens lsp') ~= nil
      end)
      vim.uv.kill(assert(pid, 'no server process'), 'sigkill')
      editor.is_told('the server ended')
      editor.will_pick('robot')
      vim.cmd('Shadowlens apply')
      editor.sees('-> Book | None:')
    end,
  },
  {
    "the help file's tags are current",
    function()
      local doc = world.scratch .. '/doc'
      world.write(doc .. '/shadowlens.txt', world.read(world.plugin .. '/doc/shadowlens.txt'))
      vim.cmd.helptags(doc)
      editor.equal(world.read(world.plugin .. '/doc/tags'), world.read(doc .. '/tags'))
    end,
  },
}

-- vim.pack came with 0.12. Its question before the first installation takes its default, yes, when there is no UI.
if vim.pack then
  table.insert(tests, {
    "the manual's vim.pack snippet works at the first and the second start",
    function()
      editor.propose()
      try_snippet('vim.pack.add', '%s')
    end,
  })
end

-- No registry has lazy.nvim, so this test needs LAZY_NVIM to name a checkout.
if vim.env.LAZY_NVIM then
  table.insert(tests, {
    "the manual's lazy.nvim snippet works at the first and the second start",
    function()
      editor.propose()
      try_snippet('plugin.dir', "vim.opt.rtp:prepend(vim.env.LAZY_NVIM)\nrequire('lazy').setup({ (function() %s end)() })")
    end,
  })
end

return tests
