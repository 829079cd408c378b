local editor = require('tests.editor')
local world = require('tests.world')

local api = vim.api

---@param path string as the header of a diff spells it, without the a/ or b/
---@param lines string[]
---@return string
local function creation(path, lines)
  return ('--- /dev/null\n+++ "b/%s"\n@@ -0,0 +1,%d @@\n+%s\n'):format(path, #lines, table.concat(lines, '\n+'))
end

---@return table<string, any>
local function global_options()
  local values = {}
  for name in pairs(api.nvim_get_all_options_info()) do
    values[name] = api.nvim_get_option_value(name, { scope = 'global' })
  end
  return values
end

return {
  {
    'preview shows the diff and the findings, and leaves no buffer or option behind',
    function()
      local origin = editor.edit('src/shop/catalog.py')
      editor.propose()
      local options = global_options()
      vim.cmd('Shadowlens preview')
      editor.sees('With the patch: catalog.py (modified)')
      editor.equal(api.nvim_get_current_line(), '    def find(self, isbn: str) -> Book | None:')
      assert(vim.fn.diff_hlID(18, 1) ~= 0, 'the changed line is not highlighted')
      editor.equal({ vim.bo.filetype, vim.bo.modifiable }, { 'python', false })
      editor.sees('line 12, error: "title" is not a known attribute of "None"')
      editor.press('<C-w>bG<CR>')
      editor.sees('With the patch: orders.py (untouched)')
      local finding = vim.diagnostic.get(0)[1]
      editor.equal({ vim.fn.line('.'), finding.lnum, finding.col, finding.severity }, { 20, 19, 45, 1 })
      editor.equal(global_options(), options)
      editor.press('q')
      editor.equal({ api.nvim_get_current_buf(), #api.nvim_list_tabpages(), vim.wo.diff }, { origin, 1, false })
      editor.equal(vim.tbl_filter(api.nvim_buf_is_loaded, api.nvim_list_bufs()), { origin })
    end,
  },
  {
    'preview walks through a patch with a new file, survives a closed window, and ends with apply',
    function()
      local buf = editor.edit('src/shop/catalog.py')
      editor.propose(world.read('breaking.patch') .. creation('src/shop/tax.py', { 'RATE = ("é😀", missing)' }))
      vim.cmd('Shadowlens preview')
      editor.sees('With the patch: tax.py (created)')
      editor.sees('Now: no such file')
      editor.equal(vim.diagnostic.get(0)[1].col, #'RATE = ("é😀", ')
      editor.press('<Tab>')
      editor.loses('With the patch: tax.py')
      editor.press('<C-w>o<S-Tab>')
      editor.sees('With the patch: tax.py')
      editor.equal({ #api.nvim_list_tabpages(), #api.nvim_tabpage_list_wins(0) }, { 2, 3 })
      vim.cmd('Shadowlens apply')
      editor.loses('With the patch')
      editor.contains(editor.text(buf), 'Book | None')
      editor.equal(editor.text(vim.fn.bufnr('src/shop/tax.py')), 'RATE = ("é😀", missing)\n')
      vim.fn.delete('src/shop/tax.py')
    end,
  },
  {
    'a bare apply refuses once a patch that took the place of the previewed one',
    function()
      world.write('first.txt', 'old\n')
      editor.edit('src/shop/catalog.py')
      editor.propose('--- a/first.txt\n+++ b/first.txt\n@@ -1 +1 @@\n-old\n+new\n')
      vim.cmd('Shadowlens preview')
      editor.sees('With the patch: first.txt')
      world.write('first.txt', 'changed\n')
      editor.loses('With the patch')
      editor.propose()
      vim.cmd('Shadowlens apply')
      editor.is_told('not the patch that you last previewed')
      assert(not vim.bo.modified, 'the unseen patch was applied')
      vim.cmd('Shadowlens apply')
      editor.sees('Book | None')
      vim.fn.delete('first.txt')
    end,
  },
  {
    'preview shows a renamed and a deleted file',
    function()
      world.write('old.txt', 'kept\r\n')
      world.write('gone.txt', 'farewell\n')
      local rename = 'diff --git a/old.txt b/new.txt\nsimilarity index 100%\nrename from old.txt\nrename to new.txt\n'
      local deletion = 'diff --git a/gone.txt b/gone.txt\ndeleted file mode 100644\n--- a/gone.txt\n+++ /dev/null\n'
      editor.propose(rename .. deletion .. '@@ -1 +0,0 @@\n-farewell\n')
      vim.cmd('Shadowlens preview new.txt')
      editor.sees('With the patch: new.txt (renamed)')
      editor.sees('Now: old.txt')
      editor.sees('old.txt → new.txt (renamed)')
      editor.equal(editor.text(0), 'kept\n')
      editor.press('<Tab>')
      editor.sees('With the patch: gone.txt (deleted)')
      editor.sees('farewell')
      editor.equal(editor.text(0), '\n')
    end,
  },
  {
    'markup in a file name, an author and a message shows as text and runs nothing',
    function()
      local name = '$(alert) [x](command:y) %{setenv(1,1)} %|let g:ran=1\nz.py'
      local shown = name:gsub('\n', '\\n')
      local lines = { '# vim: set shiftwidth=7:', "n: int = '$(alert) [x](command:y) %\\n'" }
      vim.o.modeline = true
      editor.edit('src/shop/catalog.py')
      vim.wo[0][0].statusline = "status: %{%v:lua.require'shadowlens'.statusline()%}"
      editor.propose(world.read('breaking.patch') .. creation(shown, lines), '$(alert) [x](y) %{setenv(1,1)}\n100%')
      editor.sees('status: ✗ shadowlens: 3 errors')
      editor.sees('Patch by $(alert) [x](y) %{setenv(1,1)} 100% | Preview')
      vim.cmd('Shadowlens list')
      editor.sees(shown .. ': Type "Literal[\'$(alert) [x](command:y) %')
      vim.cmd('Shadowlens preview ' .. vim.fn.getcompletion('Shadowlens preview $', 'cmdline')[1])
      editor.sees('With the patch: ' .. shown)
      editor.sees('line 2, error: Type "Literal[\'$(alert) [x](command:y) %')
      vim.cmd('doautocmd BufEnter')
      assert(vim.bo.shiftwidth ~= 7, 'the modeline was obeyed')
      vim.cmd('Shadowlens apply')
      editor.loses('With the patch')
      editor.equal(editor.text(vim.fn.bufadd(name)), table.concat(lines, '\n') .. '\n')
      vim.fn.delete(name)
      editor.equal({ vim.g.ran, vim.env['1'] }, {})
    end,
  },
}
