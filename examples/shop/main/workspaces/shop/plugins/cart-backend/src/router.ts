import { Router } from 'express';

export function createRouter(carts: Map<string, string[]>): Router {
  const router = Router();
  router.get('/carts/:id', (request, response) => {
    const items = carts.get(request.params.id);
    response.json({ items });
  });
  return router;
}
