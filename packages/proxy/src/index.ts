export { type ProxyOptions, ProxyProvider } from './provider.js';
