-- For Neovim 0.11 or later: copy this file into ~/.config/nvim/plugin/.
vim.filetype.add({ extension = { tspec = "tspec" } })
vim.lsp.config("tspec", { cmd = { "tspec", "lsp" }, filetypes = { "tspec" }, root_markers = { ".git" } })
vim.lsp.enable("tspec")
vim.api.nvim_create_autocmd("FileType", {
  pattern = "tspec",
  callback = function()
    vim.bo.commentstring = "// %s"
    if vim.treesitter.language.add("tspec") then vim.treesitter.start() end
  end,
})
