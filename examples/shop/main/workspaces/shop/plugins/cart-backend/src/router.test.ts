import express from 'express';
import request from 'supertest';
import { createRouter } from './router';

const app = express().use(createRouter(new Map([['a', ['tea']]])));

it('lists the items of a cart', async () => {
  const response = await request(app).get('/carts/a');
  expect(response.body).toEqual({ items: ['tea'] });
});
