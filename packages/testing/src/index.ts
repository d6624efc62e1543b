export { type TestClient, type TestClientOptions, testClient } from './test-client.js';
