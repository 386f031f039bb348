// The bundler gathers imported stylesheets into one file.
declare module '*.css'
