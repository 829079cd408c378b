--- Runs the tests of $FILE in this Neovim. The file returns a list of { name, function }.
package.path = vim.fn.getcwd() .. '/?.lua;' .. package.path
local editor = require('tests.editor')
local world = require('tests.world')

local passed, failed = 0, 0

---@param name string
---@param test fun()
local function run(name, test)
  vim.v.errmsg = ''
  local ok, failure = pcall(function()
    test()
    editor.equal(vim.v.errmsg, '')
  end)
  if ok then
    passed = passed + 1
    io.write('ok    ', name, '\n')
  else
    failed = failed + 1
    local screen = editor.screen():gsub('\n~[^\n]*', '')
    io.write('FAIL  ', name, '\n', tostring(failure), '\n', screen, '\nnotices: ', vim.inspect(editor.notices), '\n')
  end
  io.flush()
  editor.reset()
end

world.within(function()
  vim.o.columns, vim.o.lines, vim.o.laststatus, vim.o.report = editor.COLUMNS, 40, 2, 1000
  vim.opt.shortmess:append('WF')
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.notify = function(message)
    table.insert(editor.notices, message)
  end
  require('shadowlens').setup()
  for _, test in ipairs(dofile(vim.fs.joinpath(world.plugin, vim.env.FILE))) do
    if test[1]:find(vim.env.ONLY or '', 1, true) then
      run(test[1], test[2])
    end
  end
  for _, client in ipairs(vim.lsp.get_clients()) do
    client:stop()
  end
  world.await('the server to end', function()
    return #vim.lsp.get_clients() == 0
  end)
end)

io.write(('%s in Neovim %s: %d passed, %d failed\n'):format(vim.env.FILE, tostring(vim.version()), passed, failed))
vim.cmd.cquit({ count = failed > 0 and 1 or 0 })
