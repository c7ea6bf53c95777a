import { $, attempt, linkedToken, onSubmit, post } from "./common.js";

async function signIn({ token }) {
  await post("sign-in", {}, { Authorization: `Bearer ${token.trim()}` });
  location.reload();
}

onSubmit($("sign-in"), signIn);
if (linkedToken) attempt(() => signIn({ token: linkedToken }));
