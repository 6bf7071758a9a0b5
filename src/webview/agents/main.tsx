import '../ui/ui.css';
import type { AgentsViewApi } from '../../runtime/protocol/agents-view.ts';
import { mount } from '../mount.tsx';
import { App } from './app.tsx';
import './agents.css';

mount<AgentsViewApi>((client) => <App client={client} />);
