import { mount } from '../web/page.tsx';

import { App } from './app.tsx';
import './console.css';

mount('console', <App />);
