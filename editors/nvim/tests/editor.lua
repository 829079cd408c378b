--- What a person does and sees in the Neovim that runs the tests.
local state = require('shadowlens.state')
local world = require('tests.world')

local api = vim.api
local M = {}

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
---@return string id
function M.propose(patch, author)
  local reply = world.propose(author or 'robot', patch or world.read('breaking.patch'))
  local id = reply.impact.proposal_id
  assert(type(id) == 'string', vim.inspect(reply))
  world.await('the proposal', function()
    return state.proposal(id) and #state.current.checks == 0
  end)
  return id
end

--- Has the next vim.ui.select pick the first item whose label contains `wanted`.
---@param wanted string
function M.will_pick(wanted)
  local select = vim.ui.select
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.ui.select = function(items, options, choose)
    vim.ui.select = select
    choose(vim.iter(items):find(function(item)
      return options.format_item(item):find(wanted, 1, true) ~= nil
    end))
  end
end

--- Ends all proposals, and drops all buffers with their edits.
function M.reset()
  for _, proposal in ipairs(state.current.proposals) do
    vim.cmd.Shadowlens({ 'dismiss', proposal.id })
  end
  world.await('the proposals to end', function()
    return #state.current.proposals == 0
  end)
  vim.cmd('silent! tabonly! | silent! only! | silent! %bwipeout!')
  M.notices = {}
end

return M
