from django.urls import include, path

urlpatterns = [path("", include("webadmin.urls"))]
handler404 = "webadmin.failures.handle_not_found"
