import { mount } from '../web/page.tsx';

import { Playground } from './playground.tsx';
import './playground.css';

mount('playground', <Playground />);
