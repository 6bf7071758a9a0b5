import '../ui/ui.css';
import type { SidebarApi } from '../../runtime/protocol/sidebar.ts';
import { mount } from '../mount.tsx';
import { App } from './app.tsx';
import './sidebar.css';
import './message-box.css';

mount<SidebarApi>((client) => <App client={client} />);
