--- What a person does and sees in the Neovim that runs the tests.
local server = require('shadowlens.server')
local state = require('shadowlens.state')
local world = require('tests.world')

local api = vim.api
local M = {}

M.COLUMNS = 200

---@type string[]
M.notices = {}

---@param got any
---@param want any
function M.equal(got, want)
  if not vim.deep_equal(got, want) then
    error(('got %s, want %s'):format(vim.inspect(got), vim.inspect(want)), 2)
  end
end

---@param text string
---@param part string
function M.contains(text, part)
  if not text:find(part, 1, true) then
    error(('no %q in:\n%s'):format(part, text), 2)
  end
end

---@return string
function M.screen()
  vim.cmd('redraw!')
  local rows = {}
  for row = 1, vim.o.lines do
    local cells = {}
    for column = 1, vim.o.columns do
      cells[column] = vim.fn.screenstring(row, column)
    end
    rows[row] = table.concat(cells):gsub('%s+$', '')
  end
  return table.concat(rows, '\n')
end

---@param text string
function M.sees(text)
  world.await(text .. ' on the screen', function()
    return M.screen():find(text, 1, true)
  end)
end

---@param text string
function M.loses(text)
  world.await(text .. ' to leave the screen', function()
    return not M.screen():find(text, 1, true)
  end)
end

--- The lines of the open quickfix window.
---@return string
function M.list()
  return M.text(vim.fn.getqflist({ qfbufnr = 0 }).qfbufnr)
end

---@param text string
function M.is_told(text)
  world.await('the notice ' .. text, function()
    return table.concat(M.notices, '\n'):find(text, 1, true)
  end)
end

---@param path string
---@return integer buf
function M.edit(path)
  vim.cmd.edit({ vim.fn.fnameescape(path) })
  return api.nvim_get_current_buf()
end

---@param keys string
function M.press(keys)
  api.nvim_feedkeys(vim.keycode(keys), 'mtx', false)
end

---@param buf integer
---@return string
function M.text(buf)
  return table.concat(api.nvim_buf_get_lines(buf, 0, -1, false), '\n') .. '\n'
end

--- Proposes a patch, by default the demo's breaking one, and waits until the editor knows of it.
---@param patch? string
---@param author? string
---@param root? string
---@return string id
function M.propose(patch, author, root)
  local reply = world.propose(author or 'robot', patch or world.read('breaking.patch'), root)
  local id = reply.impact.proposal_id
  assert(type(id) == 'string', vim.inspect(reply))
  world.await('the proposal', function()
    return state.change({ proposalId = id }) and #state.current.checks == 0
  end)
  return id
end

---@param text string
function M.status_has(text)
  world.await(text .. ' in the status line', function()
    return require('shadowlens').status():find(text, 1, true)
  end)
end

--- The questions that were asked, each with the labels of its choices.
---@type { prompt: string, labels: string[] }[]
M.questions = {}

--- Has each of the next calls of vim.ui.select pick the first item whose label contains the next of the texts.
---@param ... string
function M.will_pick(...)
  local wanted = { ... }
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.ui.select = function(items, options, choose)
    local labels = vim.tbl_map(options.format_item or tostring, items)
    table.insert(M.questions, { prompt = options.prompt, labels = labels })
    local answer = assert(table.remove(wanted, 1), 'an unexpected question: ' .. options.prompt)
    choose(items[vim.iter(ipairs(labels)):find(function(_, label)
      return label:find(answer, 1, true) ~= nil
    end) or 0])
  end
end

function M.stop_server()
  assert(server.client()):stop()
  world.await('the server to end', function()
    return server.halted
  end)
end

--- Dismisses all that can be, drops all buffers with their edits, and puts the demo's files back.
function M.reset()
  vim.cmd('silent! tabonly! | silent! only! | silent! %bwipeout!')
  local asked = {}
  local asked_at = 0
  world.await('the turns and proposals to end', function()
    local ids = vim.fn.getcompletion('Shadowlens dismiss ', 'cmdline')
    -- A patch that is still being applied can be listed again after its dismissal.
    if ids[1] and (not vim.deep_equal(ids, asked) or os.time() > asked_at + 1) then
      asked = ids
      asked_at = os.time()
      vim.cmd.Shadowlens({ 'dismiss', ids[1] })
    end
    return #ids == 0
  end)
  world.copy_demo('shop')
  vim.o.columns = M.COLUMNS
  M.will_pick()
  M.notices, M.questions = {}, {}
end

return M
