-- Prints, as JSON, what the plugin in the directory arg[1] offers to a person's configuration.
vim.opt.runtimepath:prepend(arg[1])
local plugin = require('shadowlens')
plugin.setup()

---@type string[]
local events = {}
for _, autocmd in ipairs(vim.api.nvim_get_autocmds({ group = 'shadowlens', event = 'User' })) do
  table.insert(events, autocmd.pattern)
end

io.write(vim.json.encode({
  subcommands = vim.fn.getcompletion('Shadowlens ', 'cmdline'),
  functions = vim.tbl_keys(plugin),
  events = events,
  options = require('shadowlens.config').options,
}))
