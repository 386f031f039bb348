// Starts the dashboard in the browser.
import './styles/base.css'
import './styles/parts.css'
import './styles/pages.css'
import { render } from 'preact'
import { App } from './frame/app.tsx'

render(<App />, document.body)
